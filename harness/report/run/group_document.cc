#include <fmt/core.h>

#include <algorithm>

#include "harness/analysis/wording.h"
#include "harness/report/run/sections.h"
#include "harness/report/suite_parts.h"
#include "support/printable.h"
#include "support/units.h"

namespace mlbench::report {
namespace {

using analysis::Run;
using analysis::Trial;
using Runs = std::vector<DiagnosedRun>;

template <typename Member>
bool varies(const Runs& runs, Member RunRow::*member) {
  return std::ranges::any_of(runs, [&](const DiagnosedRun& one) {
    return one.run.row.*member != runs[0].run.row.*member;
  });
}

/// What sets a run apart in its group.
std::string label_of(const Run& run, const Runs& runs) {
  Strings parts;
  for (const auto member : {&RunRow::benchmark, &RunRow::preset, &RunRow::system, &RunRow::swept}) {
    if (varies(runs, member) && !(run.row.*member).empty()) parts.push_back(run.row.*member);
  }
  return parts.empty() ? run.row.id : join(parts, ", ");
}

Strings caveats_of(const Runs& runs) {
  Strings all;
  for (const DiagnosedRun& one : runs) {
    for (const std::string& caveat : one.run.row.caveats) {
      if (!contains(all, caveat)) all.push_back(caveat);
    }
  }
  return all;
}

Section checks_of_all(const Runs& runs) {
  const SuiteSummary suite(states_of(runs));
  if (std::ranges::none_of(suite.runs, &RunChecks::has_checks)) return {};
  return {.title = "Checks", .paragraphs = {suite.headline()}, .lines = suite.advice()};
}

Section findings_of_all(const Runs& runs) {
  Section section{.title = "Findings"};
  for (const DiagnosedRun& one : runs) {
    for (analysis::Finding finding : one.findings) {
      finding.text = label_of(one.run, runs) + ": " + finding.text;
      section.findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(section.findings, std::greater(), &analysis::Finding::serious);
  if (section.findings.empty()) section.paragraphs = {"None."};
  return section;
}

Section side_by_side(const Runs& runs) {
  Section section{.title = "Runs"};
  section.grid.headings = {"Run",      "State",       ">Trials", ">Score", ">Time to train",
                           ">Elapsed", ">Throughput", ">Energy", ""};
  for (const DiagnosedRun& one : runs) {
    const Run& run = one.run;
    const auto score = run.set.score_minutes();
    const auto seconds = mean_of(run, &Trial::seconds_to_train);
    const auto elapsed = mean_of(run, &Trial::elapsed_seconds);
    section.grid.rows.push_back(
        {label_of(run, runs), run.row.state,
         fmt::format("{} of {}", run.successes(), run.row.trials_planned),
         score ? minutes_text(*score) : "", seconds ? minutes_text(*seconds / 60) : "",
         elapsed ? format_duration(*elapsed) : "",
         quantity_cell(mean_of(run, &Trial::throughput), run.progress_unit() + "/s"),
         quantity_cell(mean_of(run, &Trial::energy_joules), "J"), shortened(run.row.reason, 120)});
    // The times of different benchmarks have nothing to say to each other.
    if (!seconds || varies(runs, &RunRow::benchmark)) continue;
    const double evaluation = mean_of(run, &Trial::evaluation_seconds).value_or(0);
    section.chart.part_names = {"training", "evaluation"};
    section.chart.bars.push_back({label_of(run, runs),
                                  {std::max(0.0, *seconds - evaluation), evaluation},
                                  format_duration(*seconds),
                                  !one.findings.empty()});
  }
  section.grid.tidy();
  section.notes = {"Figures are means over the trials that succeeded. Scores are unverified."};
  return section;
}

/// In a sweep, a column for each run.
Section metrics_of_all(const Runs& runs) {
  Section section{.title = "Metrics", .grid = {.headings = {"Name"}}};
  if (varies(runs, &RunRow::benchmark)) return section;
  std::map<std::string, Strings> rows;
  for (size_t i = 0; i < runs.size(); ++i) {
    section.grid.headings.push_back('>' + label_of(runs[i].run, runs));
    for (const auto& [name, kind] : runs[i].run.metrics) {
      Strings& row = rows.try_emplace(name, runs.size() + 1).first->second;
      row[0] = name;
      const auto value = [&name = name](const Trial& trial) { return trial.metric(name); };
      row[i + 1] = quantity_cell(mean_of(runs[i].run, value), kind.unit);
    }
  }
  for (auto& [name, row] : rows) section.grid.rows.push_back(std::move(row));
  section.grid.tidy();
  return section;
}

Section in_full(const DiagnosedRun& one, const Runs& runs) {
  Document document = run_document(one, runs.size());
  Section section{.title = label_of(one.run, runs),
                  .fold = Section::Fold::kClosed,
                  .gist = one.run.row.state,
                  .flagged = !one.findings.empty(),
                  .paragraphs = {document.subtitle},
                  .parts = std::move(document.sections)};
  if (!one.findings.empty()) section.gist += ", " + count_of(std::ssize(one.findings), "finding");
  if (!document.caveats.empty())
    section.paragraphs.push_back("Caveats: " + join(document.caveats, "; "));
  return section;
}

}  // namespace

std::vector<RunState> states_of(const Runs& runs) {
  std::vector<RunState> states;
  for (const DiagnosedRun& one : runs) states.push_back(one.run.state.value());
  return states;
}

Document group_supplement(const Runs& runs) {
  constexpr size_t kMostFindings = 5;
  Document document;
  Section findings = findings_of_all(runs);
  std::erase_if(findings.findings,
                [](const analysis::Finding& one) { return one.kind == "failed_trial"; });
  if (findings.findings.size() > kMostFindings) {
    findings.notes = {
        fmt::format("The HTML report has {} more.", findings.findings.size() - kMostFindings)};
    findings.findings.resize(kMostFindings);
  }
  if (!findings.findings.empty()) document.sections.push_back(findings);
  const auto trains = [](const DiagnosedRun& one) {
    return mean_of(one.run, &Trial::seconds_to_train).has_value();
  };
  if (std::ranges::any_of(runs, trains)) {
    document.sections.push_back(side_by_side(runs));
    document.caveats = caveats_of(runs);
  }
  return document;
}

Document group_document(const Runs& runs) {
  const RunRow& first = runs.at(0).run.row;
  Document document{.title = varies(runs, &RunRow::benchmark)
                                 ? count_of(std::ssize(runs), "run")
                                 : count_of(std::ssize(runs), "run") + " of " + first.benchmark,
                    .subtitle = first.group,
                    .caveats = caveats_of(runs)};
  if (!varies(runs, &RunRow::system)) document.title += " on " + first.system;
  std::map<std::string, int> states;
  Section each{.title = "Run by run"};
  for (const DiagnosedRun& one : runs) {
    ++states[one.run.row.state];

    each.parts.push_back(in_full(one, runs));
  }
  for (const auto& [state, count] : states) {
    document.figures.push_back({analysis::capitalized(state), count_of(count, "run")});
  }
  document.sections = {checks_of_all(runs), findings_of_all(runs), side_by_side(runs),
                       metrics_of_all(runs), std::move(each)};
  return document;
}

}  // namespace mlbench::report
