#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/job/results.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

int rebuild_command(const CommonOptions& options) {
  const Path folder = options.results_folder();
  if (!fs::is_directory(folder)) throw InputError("{} is no folder", folder.string());
  const Results results(folder, Database::Content::kDiscard);
  if (results.database().in_memory()) {
    throw InputError("cannot write or lock the database in {}", folder.string());
  }
  for (const auto& [id, problem] : results.problems()) warn(problem);
  const int64_t count = std::ssize(results.database().stamps());
  if (options.json) {
    fmt::print("{{\"runs\": {}, \"unreadable\": {}}}\n", count, results.problems().size());
  } else {
    fmt::print("Indexed {} in {}\n", count_of(count, "run"), (folder / "results.db").string());
  }
  return results.problems().empty() ? 0 : 1;
}

}  // namespace

void add_db(CommandLine& mlbench) {
  const Strings examples = {"mlbench db rebuild --results /shared/results"};
  CommandLine db = mlbench.add_subcommand("db", "Look after the results database", examples);
  CommandLine command =
      db.add_subcommand("rebuild", "Make the database anew from the run directories", examples);
  CommonOptions& options = bind_action(command, rebuild_command);
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
