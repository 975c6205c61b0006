#pragma once

#include "workloads/dlrm/data/bags.h"
#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/prepare/row_feed.h"
#include "workloads/dlrm/prepare/workspace.h"

namespace mlbench::dlrm::prepare {

/// The parts that a format has for these splits. Where it has days, the training samples are cut
/// into days of the given sizes, as far as they reach.
std::vector<SourcePart> plan_parts(DataFormat format, const SplitSizes& sizes,
                                   const std::vector<int64_t>& days, const Path& folder);

/// What a sample takes in a binary format.
int64_t output_bytes(DataFormat format, const std::vector<Table>& tables);

/// Writes the binary files that `output` describes, from where the checkpoint says. The feed's
/// samples are one-hot if there are `bags` to expand them with, and else have the output's tables.
void write_output(const DataSource& output, const RowFeed& feed, DenseForm given, const Bags* bags,
                  Workspace& workspace);

}  // namespace mlbench::dlrm::prepare
