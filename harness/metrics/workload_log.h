#pragma once

#include <sys/types.h>

#include "mllog/parser.h"
#include "telemetry/metric.h"

namespace mlbench::metrics {

/// Takes what a record says of quality, loss or speed. False if it says nothing of them.
bool note_figures(const mllog::RecordView& record, telemetry::WorkloadFigures& figures);

/// The latest figures of a log that is being written. Each byte is read once.
class GrowingLog {
 public:
  explicit GrowingLog(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }
  /// Reads what is new. Starts again if the file was replaced, and waits for one that is absent.
  const telemetry::WorkloadFigures& figures();

 private:
  void take(std::string_view bytes);

  Path path_;
  ino_t inode_ = 0;
  off_t position_ = 0;
  std::string unfinished_line_;
  telemetry::WorkloadFigures figures_;
};

}  // namespace mlbench::metrics
