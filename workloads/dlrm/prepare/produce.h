#pragma once

#include "workloads/dlrm/prepare/workspace.h"

namespace mlbench::dlrm::prepare {

/// Has `work` write the output in a workspace and describe it, then moves it into place, with the
/// description last. Returns that description. If the folder already has the recipe's output, there
/// is nothing to do. Only what an earlier description names is ever replaced.
DataSource produce(const OutputSettings& settings, const Recipe& recipe,
                   const std::function<DataSource(Workspace&)>& work);

/// The files, or the folder, that a part may have.
std::vector<Path> files_of(DataFormat format, const Path& part);

/// What an earlier run gave the folder, with the description last.
std::vector<Path> earlier_output(const Path& folder);

}  // namespace mlbench::dlrm::prepare
