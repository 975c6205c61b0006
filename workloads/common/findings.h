#pragma once

#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "mllog/value.h"
#include "support/text.h"
#include "workloads/common/ranks.h"

namespace mlbench {

/// What a finding is about. With no node it is about the whole job.
struct Place {
  std::string node;
  std::string peer;        ///< The other end of a link.
  std::optional<int> gpu;  ///< Its index on the node.

  bool operator==(const Place&) const = default;
  /// "n1", "n1 GPU 3" or "n1 GPU 3 to n2".
  std::string describe() const;
};

enum class Better { kHigher, kLower };

/// What a check has to tell people and the harness. Any rank may note something, but only the first
/// prints, so that a launcher cannot shuffle the lines.
class Findings {
 public:
  Findings(std::string program, const Ranks& ranks, std::FILE* stream = stdout)
      : program_(std::move(program)), ranks_(ranks), stream_(stream) {}

  void line(std::string_view text);
  /// A line that is the same on all ranks, and is printed once.
  void heading(std::string_view text);

  void metric(const std::string& name, double value, const std::string& unit, Better better,
              const Place& place);
  void fact(const std::string& name, const std::string& value, const Place& place);
  void skip(const std::string& name, const std::string& reason, const Place& place = {});
  void provenance(const std::map<std::string, std::string>& versions);
  void caveat(const std::string& text);
  /// Something that fails the check.
  void fault(const std::string& cause);

  // These three are collective.

  /// Prints the lines so far, in the order of ranks.
  void print_lines();
  /// Prints them, and then the records.
  void print_all();
  /// Prints all, then any faults as the run's error, and returns the exit code.
  int finish();

 private:
  void record(std::string_view key, mllog::Value value);
  void print(std::string& pending) const;

  std::string program_;
  Ranks ranks_;
  std::FILE* stream_;
  std::string lines_;
  std::string records_;
  Strings faults_;
};

}  // namespace mlbench
