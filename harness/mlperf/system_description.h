#pragma once

#include <string>

#include "mllog/value.h"
#include "support/files.h"
#include "support/text.h"

namespace mlbench::mlperf {

/// The fields of `systems/<system>.json`.
class SystemDescription {
 public:
  /// An empty path gives no fields.
  explicit SystemDescription(const Path& file);

  std::string text(std::string_view field) const;
  void set(const std::string& field, const std::string& value);
  void set_if_blank(const std::string& field, const std::string& value);

  /// Adds the required fields that are missing, blank, and returns their names. A missing status
  /// becomes that of a research system, which claims the least; an unknown one throws InputError.
  Strings complete();
  /// The fields that MLPerf's summarizer takes for integers, where they are none.
  Strings unreadable_counts() const;
  /// The name of a field that the two differ in, where a missing one is blank; empty if none.
  std::string difference_from(const SystemDescription& other) const;
  std::string to_json() const;

 private:
  mllog::Object fields_;
};

}  // namespace mlbench::mlperf
