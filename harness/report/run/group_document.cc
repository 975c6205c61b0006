#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/analysis/wording.h"
#include "harness/report/answers/sweep_report.h"
#include "harness/report/run/sections.h"
#include "harness/report/suite_report.h"
#include "support/printable.h"
#include "support/units.h"

namespace mlbench::report {
namespace {

using Runs = std::vector<DiagnosedRun>;

template <typename Member>
bool varies(const Runs& runs, Member Plan::*member) {
  return std::ranges::any_of(runs, [&](const DiagnosedRun& one) {
    return one.run.plan.*member != runs[0].run.plan.*member;
  });
}

/// Labels each run with what sets it apart in its group.
Strings labels_of(const Runs& runs) {
  std::vector<Strings> parts(runs.size());
  for (const auto member : {&Plan::benchmark, &Plan::preset, &Plan::system}) {
    if (!varies(runs, member)) continue;
    for (size_t i = 0; i < runs.size(); ++i) parts[i].push_back(runs[i].run.plan.*member);
  }
  const bool is_sweep = varies(runs, &Plan::swept);
  Strings labels;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (is_sweep) parts[i].push_back(join(runs[i].run.plan.swept, " "));
    std::erase(parts[i], "");
    labels.push_back(parts[i].empty() ? runs[i].run.id() : join(parts[i], ", "));
  }
  return labels;
}

Strings caveats_of(const Runs& runs) {
  Strings all;
  std::set<std::string_view> seen;
  for (const DiagnosedRun& one : runs) {
    for (const std::string& caveat : one.run.caveats) {
      if (seen.insert(caveat).second) all.push_back(caveat);
    }
  }
  return all;
}

Section checks_of_all(const Runs& runs) {
  const SuiteSummary suite = suite_of(runs);
  if (!suite.has_checks()) return {};
  return {.title = "Checks", .paragraphs = {suite.headline()}, .lines = suite.advice()};
}

Section findings_of_all(const Runs& runs) {
  Section section{.title = "Findings"};
  const Strings labels = labels_of(runs);
  for (size_t i = 0; i < runs.size(); ++i) {
    for (analysis::Finding finding : runs[i].findings) {
      finding.text = labels[i] + ": " + finding.text;
      section.findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(section.findings, std::greater(), &analysis::Finding::serious);
  if (section.findings.empty()) section.paragraphs = {"None."};
  return section;
}

Section side_by_side(const Runs& runs) {
  Section section{.title = "Runs"};
  section.grid.headings = {"Run",      "State",       ">Trials",   ">Score", ">Time to train",
                           ">Elapsed", ">Throughput", ">Tokens/s", ">MFU",   ">Energy",
                           ""};
  const Strings labels = labels_of(runs);
  const bool is_mixed = varies(runs, &Plan::benchmark);
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& run = runs[i].run;
    const auto score = score_minutes(run);
    const auto seconds = mean_of(run, &Trial::seconds_to_train);
    const auto elapsed = mean_of(run, &Trial::elapsed_seconds);
    const auto mfu = mean_metric(run, "mfu");
    section.grid.rows.push_back(
        {labels[i], name_of(run.state()),
         fmt::format("{} of {}", run.trials_succeeded(), run.trials_planned()),
         score ? minutes_text(*score) : "", seconds ? minutes_text(*seconds / 60) : "",
         elapsed ? format_duration(*elapsed) : "",
         quantity_cell(mean_of(run, &Trial::throughput), run.throughput_unit()),
         quantity_cell(mean_metric(run, "tokens_per_second"), ""),
         mfu ? analysis::percent(*mfu) : "",
         quantity_cell(mean_of(run, &Trial::energy_joules), "J"),
         shortened(run.verdict().reason, 120)});
    // The times of different benchmarks cannot be compared.
    if (!seconds || is_mixed) continue;
    const double evaluation = mean_of(run, &Trial::evaluation_seconds).value_or(0);
    section.chart.part_names = {"training", "evaluation"};
    section.chart.bars.push_back({labels[i],
                                  {std::max(0.0, *seconds - evaluation), evaluation},
                                  format_duration(*seconds),
                                  !runs[i].findings.empty()});
  }
  section.grid.tidy();
  section.notes = {"Figures are means over the trials that succeeded. Scores are unverified."};
  return section;
}

/// Builds a table of metrics with a column for each run, if all runs are of the same benchmark.
Section metrics_of_all(const Runs& runs) {
  Section section{.title = "Metrics", .grid = {.headings = {"Name"}}};
  if (varies(runs, &Plan::benchmark)) return section;
  const Strings labels = labels_of(runs);
  std::map<std::string, Strings> rows;
  for (size_t i = 0; i < runs.size(); ++i) {
    section.grid.headings.push_back('>' + labels[i]);
    for (const auto& [name, kind] : runs[i].metrics) {
      if (repeats_throughput(runs[i], name)) continue;
      if (kind.is_last_logged) section.notes = {kLastLoggedNote};
      Strings& row = rows.try_emplace(name, runs.size() + 1).first->second;
      row[0] = name;
      row[i + 1] = quantity_cell(mean_metric(runs[i].run, name), kind.unit);
    }
  }
  for (auto& [name, row] : rows) section.grid.rows.push_back(std::move(row));
  section.grid.tidy();
  return section;
}

Section in_full(const DiagnosedRun& one, const std::string& label, size_t runs_in_file) {
  Document document = run_document(one, runs_in_file);
  Section section{.title = label,
                  .fold = Section::Fold::kClosed,
                  .gist = name_of(one.run.state()),
                  .flagged = !one.findings.empty(),
                  .paragraphs = {document.subtitle},
                  .parts = std::move(document.sections)};
  if (!one.findings.empty()) section.gist += ", " + count_of(std::ssize(one.findings), "finding");
  if (!document.caveats.empty())
    section.paragraphs.push_back("Caveats: " + join(document.caveats, "; "));
  return section;
}

}  // namespace

SuiteSummary suite_of(const Runs& runs) {
  std::vector<const Run*> all;
  for (const DiagnosedRun& one : runs) all.push_back(&one.run);
  return SuiteSummary(std::move(all));
}

Section run_by_run(const Runs& runs) {
  Section each{.title = "Run by run"};
  const Strings labels = labels_of(runs);
  for (size_t i = 0; i < runs.size(); ++i) {
    each.parts.push_back(in_full(runs[i], labels[i], runs.size()));
  }
  return each;
}

Document group_summary(const Runs& runs, const analysis::Sweep& sweep, Format format) {
  constexpr size_t kMostFindings = 5;
  const SuiteSummary suite = suite_of(runs);
  Document document = format == Format::kText ? suite_document(suite) : suite_comment(suite);
  std::vector<Section> more;
  Section findings = findings_of_all(runs);
  std::erase_if(findings.findings,
                [](const analysis::Finding& one) { return one.kind == "failed_trial"; });
  if (findings.findings.size() > kMostFindings) {
    findings.notes = {
        fmt::format("The HTML report has {} more.", findings.findings.size() - kMostFindings)};
    findings.findings.resize(kMostFindings);
  }
  if (!findings.findings.empty()) more.push_back(findings);
  const auto trains = [](const DiagnosedRun& one) {
    return mean_of(one.run, &Trial::seconds_to_train).has_value();
  };
  if (std::ranges::any_of(runs, trains)) {
    more.push_back(side_by_side(runs));
    document.caveats = caveats_of(runs);
  }
  std::ranges::move(sweep_sections(sweep), std::back_inserter(more));
  // The text report ends with the bad nodes as an `--exclude` list. Insert the other sections at
  // the start, so that this list stays the last thing on screen.
  const auto place = format == Format::kText ? document.sections.begin() : document.sections.end();
  document.sections.insert(place, more.begin(), more.end());
  return document;
}

Document group_document(const Runs& runs, const analysis::Sweep& sweep) {
  const Plan& first = runs.at(0).run.plan;
  Document document{.title = varies(runs, &Plan::benchmark)
                                 ? count_of(std::ssize(runs), "run")
                                 : count_of(std::ssize(runs), "run") + " of " + first.benchmark,
                    .subtitle = first.group,
                    .caveats = caveats_of(runs)};
  if (!varies(runs, &Plan::system)) document.title += " on " + first.system;
  std::map<std::string, int> states;
  for (const DiagnosedRun& one : runs) ++states[name_of(one.run.state())];
  for (const auto& [state, count] : states) {
    document.figures.push_back({analysis::capitalized(state), count_of(count, "run")});
  }
  document.sections = sweep_sections(sweep);
  document.sections.insert(document.sections.begin(), {checks_of_all(runs), findings_of_all(runs)});
  document.sections.insert(document.sections.end(), {side_by_side(runs), metrics_of_all(runs)});
  document.sections.push_back(run_by_run(runs));
  return document;
}

}  // namespace mlbench::report
