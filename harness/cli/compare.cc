#include "harness/cli/commands.h"

namespace mlbench::cli {

void add_compare(CommandLine& /*mlbench*/) {}

}  // namespace mlbench::cli
