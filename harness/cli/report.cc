#include "harness/cli/commands.h"

namespace mlbench::cli {

void add_report(CommandLine& /*mlbench*/) {}

}  // namespace mlbench::cli
