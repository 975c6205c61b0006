#pragma once

#include <string>
#include <vector>

namespace mlbench::site {

enum class Health { kOk, kSkipped, kWarning, kFailed };

struct Diagnosis {
  std::string subject;
  Health health;
  std::string detail;
  std::string fix;  ///< Every warning and failure has one.
};

using Diagnoses = std::vector<Diagnosis>;

std::string diagnoses_text(const std::string& system, const Diagnoses& diagnoses);
std::string diagnoses_json(const std::string& system, const Diagnoses& diagnoses);

}  // namespace mlbench::site
