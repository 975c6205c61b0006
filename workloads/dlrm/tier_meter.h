#pragma once

#include "mllog/writer.h"
#include "workloads/common/ranks.h"
#include "workloads/dlrm/backend.h"

namespace mlbench::dlrm {

/// Measures the tiers of all ranks together, over stretches of training. Without tiers it does
/// nothing.
class TierMeter {
 public:
  TierMeter(Backend& backend, const Ranks& ranks, const ModelSpec& spec);

  /// Logs what the ranks' media really are. Collective.
  void log_medium(const mllog::Writer& log);
  void begin_stretch();
  /// Collective. The rows of a stretch that is not `measured` count for no rate.
  void end_stretch(bool measured);
  void add_stats(int64_t measured_steps, mllog::Object& stats) const;

 private:
  Backend& backend_;
  const Ranks& ranks_;
  double row_bytes_;
  RowCounts before_;
  RowCounts measured_;
  mllog::Object sizes_;
};

}  // namespace mlbench::dlrm
