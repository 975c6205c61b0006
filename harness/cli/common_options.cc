#include "harness/cli/common_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/job/results.h"
#include "harness/report/run_json.h"
#include "harness/report/run_text.h"
#include "harness/report/suite_report.h"
#include "support/error.h"

namespace mlbench::cli {

namespace {

Path chosen_results(const std::string& option) {
  return option.empty() ? environment_variable("MLBENCH_RESULTS").value_or("results") : option;
}

/// A run that was copied somewhere must not leave a database beside it.
Results open_results(const CommonOptions& options) {
  const Path folder = options.results_folder();
  const bool is_stray = options.run_is_a_path() && !fs::exists(folder / "results.db");
  return Results(folder, is_stray ? Database::Content::kCopy : Database::Content::kKeep);
}

}  // namespace

bool CommonOptions::run_is_a_path() const {
  if (run.find('/') != std::string::npos) return true;
  return run != "latest" && !run.empty() && RunDirectory(run).has_plan() &&
         !RunDirectory(chosen_results(results) / run).has_plan();
}

Path CommonOptions::results_folder() const {
  return run_is_a_path() ? RunDirectory(run).path().parent_path() : chosen_results(results);
}

std::vector<RunState> CommonOptions::selected_runs() const {
  if (run_is_a_path() && !RunDirectory(run).has_plan()) {
    throw InputError("{} is no run directory{}", run,
                     fs::exists(run) ? "; 'mlbench import' makes one of MLPerf logs" : "");
  }
  const Results folder = open_results(*this);
  std::vector<RunState> runs;
  for (const RunRow& row : folder.select(run_is_a_path() ? RunDirectory(run).path().string() : run))
    runs.push_back(RunState::read(folder.directory(row)));
  return runs;
}

void add_results_option(CommandLine& command, CommonOptions& options) {
  command.add_option("--results DIR", options.results,
                     "The results folder [$MLBENCH_RESULTS, else ./results]");
}

void add_json_option(CommandLine& command, CommonOptions& options) {
  command.add_flag("--json", options.json, "Print JSON");
}

void add_run_argument(CommandLine& command, CommonOptions& options) {
  command.add_option("RUN", options.run,
                     "The id of a run or group, a unique prefix, a directory, or latest");
}

void add_run_options(CommandLine& command, CommonOptions& options) {
  add_run_argument(command, options);
  add_results_option(command, options);
  add_json_option(command, options);
}

void print_status(const CommonOptions& options, const std::vector<RunState>& runs) {
  const auto has_checks = [](const RunState& run) { return checks_of(run).has_checks; };
  if (!options.json && runs.size() > 1 && std::any_of(runs.begin(), runs.end(), has_checks)) {
    fmt::print("{}", suite_text(runs));
    return;
  }
  Strings parts;
  {
    const Results results = open_results(options);
    std::vector<RunRow> rows;
    for (const RunState& run : runs) rows.push_back(results.select(run.directory.id()).front());
    if (options.json) {
      parts.push_back(run_details_json(results, rows));
    } else {
      for (const RunRow& row : rows) {
        parts.push_back(
            run_details_text(results.database().details(row), results.directory(row).path()));
      }
    }
  }
  if (!options.json && has_checks(runs.front())) parts.push_back(run_checks_text(runs.front()));
  // Printed after the folder is unlocked, as a pager may hold up our output.
  fmt::print("{}", join(parts, "\n"));
}

int exit_code_of(const std::vector<RunState>& runs) {
  const auto is_good = [](const RunState& run) { return run.verdict().is_good(); };
  return std::all_of(runs.begin(), runs.end(), is_good) ? 0 : 1;
}

}  // namespace mlbench::cli
