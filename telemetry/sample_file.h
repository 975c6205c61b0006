#pragma once

// A node's samples, in a file that is only appended to and describes itself. A line that starts
// with '#' is a header in JSON. Every other line is a time in ms and the readings of the header
// before it, separated by commas, with an absent one empty.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/files.h"
#include "telemetry/source.h"

namespace mlbench::telemetry {

struct SampleHeader {
  std::string node;
  double interval_seconds = 0;
  double clock_offset_ms = 0;  ///< See clock_offset_ms().
  std::vector<Series> series;
  Facts facts;

  /// What happened between two readings that are further apart is not known.
  double longest_gap_ms() const;
};

struct Sample {
  int64_t time_ms = 0;  ///< Written on the node's own clock, and read on the common one.
  std::vector<Reading> readings;
};

class SampleWriter {
 public:
  SampleWriter(const Path& path, const SampleHeader& header);
  void append(const Sample& sample) const;

 private:
  File file_;
};

/// Reads a file in order and in bounded memory. Times are on the common clock: the node's, less its
/// offset. Lines that were cut off, as when a node dies, are passed over. With `wanted`, which
/// saves time, headers and samples have only the series of those names.
void read_samples(const Path& path, const std::function<void(const SampleHeader&)>& on_header,
                  const std::function<void(const Sample&)>& on_sample, const Strings& wanted = {});

}  // namespace mlbench::telemetry
