#include "harness/cli/common_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/index/references.h"
#include "harness/index/results.h"
#include "harness/report/status_report.h"
#include "harness/report/suite_report.h"
#include "harness/run/missing_runs.h"
#include "support/error.h"
#include "support/printable.h"

namespace mlbench::cli {

namespace {

Path chosen_results(const std::string& option) {
  return option.empty() ? environment_variable("MLBENCH_RESULTS").value_or("results") : option;
}

/// Opens the results folder. For a run that was copied to a folder without a database, the index
/// stays in memory so that no file is left behind.
Results open_results(const CommonOptions& options) {
  const Path folder = options.results_folder();
  const bool is_stray = options.run_is_a_path() && !fs::exists(folder / "results.db");
  return Results(folder, is_stray ? Database::Content::kCopy : Database::Content::kKeep);
}

/// Reads the runs again, with Detail::kLogs.
std::vector<Run> with_logs(const CommonOptions& options, const std::vector<Run>& runs) {
  std::vector<RunDirectory> directories;
  for (const Run& run : runs) directories.push_back(run.directory);
  return open_results(options).read(directories, Detail::kLogs);
}

}  // namespace

bool CommonOptions::run_is_a_path() const {
  if (run.find('/') != std::string::npos) return true;
  return !is_relative_reference(run) && !run.empty() && RunDirectory(run).is_a_run() &&
         !RunDirectory(chosen_results(results) / run).is_a_run();
}

Path CommonOptions::results_folder() const {
  return run_is_a_path() ? RunDirectory(run).path().parent_path() : chosen_results(results);
}

std::vector<Run> CommonOptions::selected_runs(Detail detail) const {
  Results folder = open_results(*this);
  if (!run_is_a_path()) {
    std::vector<Run> runs = folder.read(folder.select(run), detail);
    expect_whole_group(runs);
    return runs;
  }
  if (!RunDirectory(run).is_a_run()) {
    throw InputError("{} is not a run directory{}", run,
                     fs::exists(run) ? "; 'mlbench import' creates one from MLPerf logs" : "");
  }
  return folder.read({RunDirectory(run)}, detail);
}

void CommonOptions::expect_whole_group(const std::vector<Run>& runs) const {
  const bool names_one_run = run_is_a_path() || (runs.size() == 1 && runs[0].id().starts_with(run));
  const std::optional<std::string> problem = describe_missing_runs(runs);
  if (names_one_run || !problem) return;
  if (!needs_every_run(with_logs(*this, runs))) return warn(printable(*problem));
  throw InputError(
      "{}, so it has no verdict; restore the missing runs, or name one run, such as {}", *problem,
      runs.front().id());
}

void add_results_option(CommandLine& command, CommonOptions& options) {
  command.add_option("--results DIR", options.results,
                     "Use this results folder [$MLBENCH_RESULTS, else ./results]");
}

void add_json_option(CommandLine& command, CommonOptions& options) {
  command.add_flag("--json", options.json, "Print JSON");
}

void add_run_argument(CommandLine& command, CommonOptions& options) {
  command.add_option("RUN", options.run,
                     "Select a run or group by its id, a unique prefix or its directory, or as "
                     "'latest' or 'previous'");
}

void add_run_options(CommandLine& command, CommonOptions& options) {
  add_run_argument(command, options);
  add_results_option(command, options);
  add_json_option(command, options);
}

void add_output_options(CommandLine& command, report::Output& output,
                        const std::vector<report::Format>& formats) {
  command.add_option("--format FORMAT", output.format,
                     "Write one of the formats " + join(names_of(formats), ", ") +
                         " [chosen by FILE's extension, else text]");
  command.add_option("-o,--output FILE", output.file,
                     "Write to this file instead of standard output");
}

void print_status(const CommonOptions& options, const std::vector<Run>& runs) {
  if (options.json) return report::show(report::status_json(runs));
  const report::SuiteSummary suite(runs);
  if (runs.size() > 1 && suite.has_checks()) return show(suite_document(suite));
  report::Document document = report::status_document(runs);
  document.sections.push_back(checks_section(suite));
  show(document);
}

int print_final_status(const CommonOptions& options, const std::vector<Run>& runs) {
  const std::vector<Run> read = with_logs(options, runs);
  if (options.json || read.size() == 1 || report::SuiteSummary(read).has_checks()) {
    print_status(options, read);
  } else {
    show(report::outcomes_document(read));
  }
  return std::ranges::all_of(read, &Run::is_good) ? 0 : 1;
}

int warn_of_unreadable(const Strings& problems) {
  for (const std::string& problem : problems) warn(printable(problem));
  return problems.empty() ? 0 : 1;
}

}  // namespace mlbench::cli
