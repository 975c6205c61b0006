#pragma once

#include <functional>

#include "harness/checks/log_findings.h"
#include "mllog/parser.h"

namespace mlbench::checks {

using RecordVisitor = std::function<void(const mllog::RecordView& record, int64_t line)>;

/// A step's `mlbench_metric`, `mlbench_fact` and `mlbench_skip` records. A metric that is logged
/// again for the same place has the mean of its values. `other` is shown every other record.
Findings read_records(const Step& step, const RecordVisitor& other);

}  // namespace mlbench::checks
