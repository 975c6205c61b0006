#include "harness/cli/commands.h"
#include "support/error.h"

int main(int argc, char** argv) {
  return mlbench::report_errors("find_runtime", [&] {
    return mlbench::cli::make_find_runtime().run({argv + 1, argv + argc});
  });
}
