#include "harness/cli/commands.h"

namespace mlbench::cli {

void add_archive(CommandLine& /*mlbench*/) {}

}  // namespace mlbench::cli
