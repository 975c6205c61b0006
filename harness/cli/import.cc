#include "harness/mlperf/import.h"

#include "harness/archive/unpack.h"
#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/job/results.h"
#include "harness/mlperf/find_sets.h"
#include "harness/report/mlperf_json.h"
#include "harness/report/table.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct ImportOptions : CommonOptions {
  Strings paths;
  std::string system;
  Strings assignments;
  Strings tags;
};

void warn_of(const mlperf::ResultSet& set) {
  for (const std::string& warning : set.warnings) {
    warn(printable(set.path.string() + ": " + warning));
  }
  for (const mlperf::LoggedRun& run : set.runs) {
    if (!run.running) continue;
    warn(printable(run.file.string() + " may still be growing; its copy counts as a failed run"));
  }
}

void warn_of_options(const mlperf::Imported& run) {
  if (run.not_applied.empty()) return;
  warn(printable(fmt::format(
      "not applied to {}, which {}: {}. Give --system and --set to export{}",
      run.directory.filename().string(), run.is_new ? "keeps its own plan" : "was already there",
      join(run.not_applied, ", "),
      run.is_new
          ? ""
          : ", or remove " + run.directory.string() + " and import it again from elsewhere")));
}

int import_command(const ImportOptions& options) {
  mlperf::Importer importer(options.results_folder(), {options.system, options.assignments},
                            options.tags);
  const mlperf::ScoringRules rules = mlperf::load_scoring_rules(SearchPath::standard());
  std::vector<mlperf::Imported> runs;
  int exit_code = 0;
  // If one part is refused, the rest is still of use.
  const auto try_to_import = [&](const std::string& what, const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      warn(printable(fmt::format("{} is not imported: {}", what, error.what())));
      exit_code = exit_code_for(error);
    }
  };

  std::vector<Path> archives;
  std::vector<Path> logs;
  for (const std::string& path : options.paths) {
    (archiving::is_archive(path) ? archives : logs).emplace_back(path);
  }
  for (const auto& set :
       logs.empty() ? std::vector<mlperf::ResultSet>() : mlperf::find_sets(logs, rules)) {
    try_to_import(set.path, [&] {
      if (runs.emplace_back(importer.add(set)).is_new) warn_of(set);
      warn_of_options(runs.back());
    });
  }
  for (const Path& archive : archives) {
    try_to_import(archive, [&] {
      const archiving::UnpackedArchive unpacked(archive, options.results_folder());
      for (const RunDirectory& run : unpacked.runs()) {
        try_to_import(run.id(), [&] {
          runs.emplace_back(importer.add(run)).source = archive;
          warn_of_options(runs.back());
        });
      }
    });
  }
  if (runs.empty()) return exit_code;
  { const Results indexed(options.results_folder()); }

  Table table({"Run", "Result", "From"});
  for (const mlperf::Imported& run : runs) {
    table.add_row(
        {run.directory.filename(), run.is_new ? "imported" : "already there", run.source});
  }
  fmt::print("{}", options.json ? import_json(runs) : table.render());
  return exit_code;
}

}  // namespace

void add_import(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "import", "Bring MLPerf logs or an archive from elsewhere into the results",
      {"mlbench import training_results_v5.1/Dell", "mlbench import $LOGDIR --system xe9780"});
  ImportOptions& options = bind_action(command, import_command);
  command.add_option("PATH", options.paths, "A log, a folder or tree of logs, or an archive");
  command.require("PATH");
  command.add_option("--system NAME", options.system, "The system that they ran on, or its file");
  command.add_option("--set KEY=VALUE", options.assignments, "Set one of the mlperf keys");
  command.add_option("--tag TAG", options.tags, "Label the runs");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
