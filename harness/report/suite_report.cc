#include "harness/report/suite_report.h"

#include <algorithm>

#include "harness/analysis/wording.h"
#include "harness/report/acceptance_sections.h"
#include "harness/run/measured_figures.h"
#include "support/printable.h"
#include "support/units.h"

namespace mlbench::report {
namespace {

using checks::Check;
using checks::format_figure;
using checks::Outcome;

const char* mark_of(Outcome outcome) {
  if (outcome == Outcome::kPassed) return "✓";
  return outcome == Outcome::kFailed ? "✗" : "-";
}

Strings row_of(const Check& check) {
  std::string detail = shortened(check.detail, 400);
  if (check.outcome == Outcome::kSkipped) detail = "skipped: " + detail;
  if (check.failed() && !check.source.empty()) detail += " [" + check.source + ']';
  return {mark_of(check.outcome), shortened(check.title(), 60), shortened(check.where(), 40),
          detail};
}

/// The most checks of one kind and outcome that are listed individually.
size_t most_shown(const Check& check) {
  if (check.failed() || check.kind == "require" || check.kind == "forbid") return 40;
  return check.outcome == Outcome::kSkipped ? 10 : 4;
}

std::string processors_text(const Run& run) {
  if (run.accelerator.empty() || run.accelerator == "none") return run.cpu;
  return run.cpu + " + " + run.accelerator;
}

/// Returns a line with a tick or a cross for each check, with failures first. A long list of checks
/// of one kind is replaced by a count.
Strings check_lines(const Run& run) {
  using KindAndOutcome = std::pair<std::string, Outcome>;
  std::vector<Check> checks = run.observed.checks;
  std::stable_partition(checks.begin(), checks.end(), std::mem_fn(&Check::failed));
  std::map<KindAndOutcome, size_t> sizes;
  for (const Check& check : checks) ++sizes[{check.kind, check.outcome}];

  Grid table{{"", "", "", ""}};
  std::map<KindAndOutcome, size_t> seen;
  for (const Check& check : checks) {
    const size_t size = sizes[{check.kind, check.outcome}];
    const size_t index = seen[{check.kind, check.outcome}]++;
    const size_t most = most_shown(check);
    const size_t shown = size > most && most < 10 ? 0 : most;
    if (index < shown) table.rows.push_back(row_of(check));
    if (index != shown) continue;
    table.rows.push_back({mark_of(check.outcome), check.kind, "",
                          fmt::format("{}{} {}", size - shown, shown > 0 ? " more" : "",
                                      checks::word_for(check.outcome))});
  }
  return table.aligned("  ");
}

Strings metric_lines(const Run& run) {
  constexpr size_t kMostMetrics = 40;  // Enough for the sdpa benchmark's full preset.
  const std::vector<checks::Metric> metrics = checks::group_by_hardware(measurements_of(run));
  const bool has_peaks = std::ranges::any_of(
      metrics, [](const checks::Metric& metric) { return metric.peak.has_value(); });
  Grid table{{"Metric", ">Median", "Unit", ">Lowest", ">Highest", has_peaks ? ">Of peak" : ""}};
  for (size_t i = 0; i < std::min(metrics.size(), kMostMetrics); ++i) {
    const std::vector<double> values = metrics[i].sorted();
    table.rows.push_back({shortened(metrics[i].label(), 60), format_figure(metrics[i].median()),
                          shortened(metrics[i].unit, 20), format_figure(values.front()),
                          format_figure(values.back())});
    if (const std::optional<double> peak = metrics[i].peak) {
      table.rows.back().push_back(analysis::percent(metrics[i].median() / *peak));
    }
  }
  if (metrics.size() > kMostMetrics) {
    table.rows.push_back({fmt::format("and {} more", metrics.size() - kMostMetrics)});
  }
  return table.aligned("    ");
}

Strings lines_of(const Run& run) {
  Strings lines;
  if (!run.caveats.empty()) lines = {"  Caveats: " + shortened(join(run.caveats, ", "), 400)};
  append(lines, check_lines(run));
  append(lines, metric_lines(run));
  return lines.empty() ? Strings{"  No checks have run."} : lines;
}

/// Builds the table of runs, whose last column holds their ids.
Grid runs_grid(const SuiteSummary& suite) {
  Grid grid{{"Benchmark", "System", "Processors", "State", ">Passed", ">Failed", ">Skipped",
             ">Time", "Run"}};
  for (const Run* one : suite.runs) {
    const Run& run = *one;
    CheckCounts counts;
    counts.add(run);
    grid.rows.push_back({run.title(), run.plan.system, processors_text(run), name_of(run.state()),
                         std::to_string(counts.passed), std::to_string(counts.failed),
                         std::to_string(counts.skipped),
                         run.job_seconds() ? format_duration(*run.job_seconds()) : "-", run.id()});
  }
  return grid;
}

/// Builds the table of runs for a terminal. A sweep's table leaves out what all its runs share.
Grid runs_grid_for_text(const SuiteSummary& suite) {
  Grid grid = runs_grid(suite);
  const Plan& first = suite.runs[0]->plan;
  const auto is_swept = [&](const Run* run) {
    return !run->plan.swept.empty() && run->plan.benchmark == first.benchmark;
  };
  if (!std::ranges::all_of(suite.runs, is_swept)) return grid;
  grid.headings[0] = "Sweep";
  for (size_t i = 0; i < grid.rows.size(); ++i)
    grid.rows[i][0] = join(suite.runs[i]->plan.swept, " ");
  for (const size_t column : {1, 2}) {
    const auto differs = [&](const Strings& row) { return row[column] != grid.rows[0][column]; };
    if (std::ranges::any_of(grid.rows, differs)) continue;
    for (Strings& row : grid.rows) row[column].clear();
  }
  grid.movable = {"Run", "Processors", "Sweep", "System"};
  return grid.tidy();
}

Section conclusion_of(const SuiteSummary& suite) {
  Section section{.lines = {suite.headline()}};
  append(section.lines, suite.advice());
  return section;
}

/// Returns the advice, or an empty section if no run has checks. A run without checks needs no
/// advice here, because its findings explain why it failed.
Section advice_if_any(const SuiteSummary& suite) {
  return suite.has_checks() ? advice_section(suite) : Section();
}

std::string emoji_of(const Run& run) {
  if (run.is_good()) return run.state() == RunState::kSucceeded ? "✅" : "➖";
  return run.over() ? "❌" : "⏳";
}

TestSuite test_suite_of(const Run& run) {
  using enum TestSuite::Case::Outcome;
  TestSuite tests{.name = run.plan.system + '.' + run.title(),
                  .seconds = run.job_seconds().value_or(0),
                  .properties = {{"run", run.id()},
                                 {"state", name_of(run.state())},
                                 {"cpu", run.cpu},
                                 {"accelerator", run.accelerator}}};
  for (const checks::Metric& metric : checks::group_by_name(run.observed.metrics)) {
    tests.properties.emplace_back("metric." + metric.name,
                                  format_figure(metric.median(), metric.unit));
  }
  std::map<std::string, int> uses_of_name;
  for (const Check& check : run.observed.checks) {
    // A passing check's name omits the nodes, so that a CI server can track it across runs.
    const std::string where = check.where();
    std::string name = check.title() + (check.failed() && !where.empty() ? " on " + where : "");
    if (const int use = ++uses_of_name[name]; use > 1) name += fmt::format(" ({})", use);
    const std::string message = shortened(check.detail, 2000);
    const bool skipped = check.outcome == Outcome::kSkipped;
    tests.cases.push_back({name,
                           check.failed() ? kFailed
                           : skipped      ? kSkipped
                                          : kPassed,
                           check.kind,
                           message,
                           {where, message, check.source}});
  }
  return tests;
}

}  // namespace

Section run_section(const Run& run) {
  return {.title = fmt::format("{} on {}: {}", run.title(), run.plan.system, name_of(run.state())),
          .lines = lines_of(run)};
}

Document suite_document(const SuiteSummary& suite) {
  Document document;
  for (const Run* run : suite.runs) document.sections.push_back(run_section(*run));
  document.sections.push_back(advice_if_any(suite));
  document.sections.push_back({.grid = runs_grid_for_text(suite)});
  document.sections.push_back(untested_section(suite));
  document.sections.push_back(conclusion_of(suite));
  return document;
}

Document suite_comment(SuiteSummary suite) {
  std::ranges::stable_partition(suite.runs, [](const Run* run) { return !run->is_good(); });
  // A comment on a pull request is narrow, so move the ids from the table to the runs' sections.
  Grid grid = runs_grid(suite);
  grid.headings.pop_back();
  for (size_t i = 0; i < grid.rows.size(); ++i) {
    grid.rows[i].pop_back();
    grid.rows[i][0].insert(0, emoji_of(*suite.runs[i]) + ' ');
  }
  Document document{.sections = {{.title = suite.headline(), .lines = suite.advice(), .grid = grid},
                                 untested_section(suite),
                                 advice_if_any(suite)}};
  for (const Run* one : suite.runs) {
    const Run& run = *one;
    document.sections.push_back(
        {.title = fmt::format("{} {} on {}", emoji_of(run), run.title(), run.plan.system),
         .fold = run.is_good() ? Section::Fold::kClosed : Section::Fold::kOpen,
         .gist = run.id(),
         .lines = lines_of(run)});
  }
  return document;
}

Document suite_tests(const SuiteSummary& suite) {
  Document document{.title = suite.group};
  for (const Run* run : suite.runs) document.test_suites.push_back(test_suite_of(*run));
  return document;
}

Section checks_section(const SuiteSummary& suite) {
  if (!suite.runs.at(0)->has_checks) return {};
  return {.title = "Checks",
          .lines = check_lines(*suite.runs[0]),
          .parts = {advice_section(suite), untested_section(suite), conclusion_of(suite)}};
}

}  // namespace mlbench::report
