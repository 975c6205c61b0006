#pragma once

#include <vector>

#include "harness/mlperf/result_set.h"

namespace mlbench::mlperf {

/// A file of a set, and its place in MLPerf's layout.
struct LogFile {
  Path source;
  Path name;  ///< `result_<i>.txt` or `power/result_<i>/...`
};

/// The set's logs, numbered in its order, and their power logs.
std::vector<LogFile> files_of(const ResultSet& set);

/// Changes with any file's name or content, but not with compression.
std::string fingerprint_of(const std::vector<LogFile>& files);

/// Copies byte for byte, undoing compression, which MLPerf's tools do not read. Damaged gzip data
/// stay as they are, as what can be unpacked of them might pass for a whole log.
void copy_into(const Path& folder, const std::vector<LogFile>& files);

}  // namespace mlbench::mlperf
