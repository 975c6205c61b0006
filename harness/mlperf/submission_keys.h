#pragma once

#include <string>

#include "harness/config/settings.h"

namespace mlbench::mlperf {

/// The `mlperf:` keys that `import` and `export` are given on their command line.
class SubmissionKeys {
 public:
  /// `system` names a system file, or is empty; `assignments` are "mlperf.KEY=VALUE", and stronger.
  SubmissionKeys(const std::string& system, const Strings& assignments);

  /// The system file's name for itself.
  const std::string& system_name() const { return system_name_; }
  /// `key` is without "mlperf.". The description's path is absolute.
  std::string text(std::string_view key, const std::string& fallback) const;

 private:
  std::string system_name_;
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace mlbench::mlperf
