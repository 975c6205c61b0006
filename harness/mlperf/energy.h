#pragma once

#include "support/files.h"
#include "support/text.h"

namespace mlbench::mlperf {

/// `power/<stem>` beside a log.
Path power_folder_of(const Path& log);

struct Draw {
  double watts = 0;
  bool has_switches = false;
};

/// The mean draw of all nodes and switches in such a folder, by the summarizer's formula of May
/// 2024. Throws InputError if a file gives none; adds to `doubts` for one that is damaged or cut
/// off.
Draw mean_draw(const Path& power_folder, Strings& doubts);

}  // namespace mlbench::mlperf
