#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/analysis/wording.h"
#include "harness/report/run/sections.h"

namespace mlbench::report {
namespace {

using analysis::Comparison;
using analysis::Difference;
using analysis::percent;
using analysis::quantity;
using Outcome = Difference::Outcome;

/// For the figures that are not the workload's own metrics; else empty.
std::string label_of(const Difference& one) {
  static const std::map<std::string, std::string> kLabels = {
      {"time_to_train", "Time to train"},   {"elapsed", "Elapsed time"},
      {"training_speed", "Training speed"}, {"evaluation", "One evaluation"},
      {"convergence", "Work to converge"},  {"energy", "Energy"}};
  return kLabels.contains(one.name) ? kLabels.at(one.name) : "";
}

std::string with_sign(double value, const std::string& text) {
  return value > 0 ? '+' + text : text;
}

std::string change_text(const Difference& one, double difference) {
  const std::optional<double> share = one.relative(difference);
  return with_sign(difference,
                   share ? fmt::format("{:.1f}%", *share * 100) : analysis::figure(difference));
}

std::string interval_text(const Difference& one) {
  if (!one.interval) return "";
  return change_text(one, one.interval->low) + " to " + change_text(one, one.interval->high);
}

std::string outcome_text(Outcome outcome) {
  constexpr const char* kWords[] = {"worse", "better", "", "unclear", ""};
  return kWords[static_cast<int>(outcome)];
}

Section verdict_section(const Comparison& comparison, double threshold) {
  constexpr size_t kMostNamed = 5;
  constexpr const char* kTitles[] = {"Regression", "Improvement", "No change beyond the threshold",
                                     "Unclear"};
  Section section{.title = kTitles[static_cast<int>(comparison.verdict)],
                  .notes = comparison.notes};
  Strings changes;
  for (const Difference& one : comparison.differences) {
    if (!one.decides || one.outcome != comparison.verdict) continue;
    changes.push_back(
        fmt::format("{} by {}{}", label_of(one).empty() ? one.name : to_lower(label_of(one)),
                    change_text(one, one.b - one.a),
                    one.interval ? " (95% interval: " + interval_text(one) + ')' : ""));
  }
  if (changes.empty()) {
    section.paragraphs = {"No trial of B succeeded."};
    return section;
  }
  section.paragraphs = {fmt::format("B differs from A in {}. The threshold is {:g}%.{}",
                                    analysis::listing(changes, kMostNamed), threshold * 100,
                                    comparison.verdict == Outcome::kUnclear
                                        ? " That may be chance; more trials would tell."
                                        : "")};
  return section;
}

Section differences_section(const Comparison& comparison, bool metrics) {
  Section section{.title = metrics ? "Metrics" : "Figures"};
  section.grid.headings = {"", ">A", ">B", ">Change", ">95% interval", ""};
  for (const Difference& one : comparison.differences) {
    if (label_of(one).empty() != metrics) continue;
    section.grid.rows.push_back({metrics ? one.name : label_of(one), quantity(one.a, one.kind.unit),
                                 quantity(one.b, one.kind.unit), change_text(one, one.b - one.a),
                                 interval_text(one), outcome_text(one.outcome)});
  }
  section.grid.tidy();
  return section;
}

Section split_section(const DiagnosedRun& a, const DiagnosedRun& b, const Comparison& comparison) {
  const Difference* time = comparison.find("time_to_train");
  if (comparison.split.empty() || time == nullptr) return {};
  const double gap = time->b - time->a;
  const int decimals = time->a < 10 ? 3 : time->a < 100 ? 2 : 1;
  const auto seconds = [&](double value) { return fmt::format("{:+.{}f}", value, decimals); };
  Section section{.title = fmt::format("Where the {} s come from", seconds(gap))};
  section.grid.headings = {"", ">Seconds", ">Share", ">95% interval"};
  const std::map<std::string, std::string> labels = {
      {"training_speed", "Training speed"},
      {"training", "Training"},
      {"evaluation", "Evaluation"},
      {"convergence", analysis::capitalized(a.run.progress_unit()) + " to converge"}};
  // Shares say nothing of a gap that is next to nothing, or whose parts mostly cancel.
  const bool has_share = std::abs(gap) > 0.005 * time->a &&
                         std::ranges::all_of(comparison.split, [&](const analysis::Cause& part) {
                           return std::abs(part.seconds) < 2 * std::abs(gap);
                         });
  for (const analysis::Cause& part : comparison.split) {
    section.grid.rows.push_back(
        {labels.at(part.name), seconds(part.seconds), has_share ? percent(part.seconds / gap) : "",
         part.interval ? seconds(part.interval->low) + " to " + seconds(part.interval->high) : ""});
  }
  section.grid.tidy();

  section.chart.part_names = {"training", "evaluation"};
  Plot quality;
  for (const auto& [name, side, total] : {std::tuple("A", &a, time->a), {"B", &b, time->b}}) {
    const double evaluation = mean_of(side->run, &analysis::Trial::evaluation_seconds).value_or(0);
    section.chart.bars.push_back(
        {name, {std::max(0.0, total - evaluation), evaluation}, quantity(total, "s")});
    add_quality(side->run, Plot::Line{.label = name, .colour = side == &a ? 0U : 1U}, quality);
  }
  if (!quality.empty()) section.plots = {quality};
  return section;
}

Section changes_section(const std::string& area, const Comparison& comparison) {
  Section section{.title = "Differences in " + area, .grid = {.headings = {"", "A", "B"}}};
  for (const analysis::ProvenanceChange& change : comparison.changes) {
    if (change.area != area) continue;
    section.grid.rows.push_back({change.name, change.a.value_or("-"), change.b.value_or("-")});
  }
  return section;
}

KeyFigure side_figure(const char* label, const analysis::Run& run) {
  std::string note =
      fmt::format("{} of {} succeeded", run.successes(), count_of(run.row.trials_planned, "trial"));
  if (const auto score = run.set.score_minutes())
    note += "; score " + minutes_text(*score) + ", unverified";
  return {label, run.imported && !run.row.system.empty() ? run.row.system : run.row.id, note};
}

}  // namespace

Document comparison_document(const DiagnosedRun& a, const DiagnosedRun& b,
                             const Comparison& comparison, double threshold) {
  Document document{.title = b.run.row.benchmark + ": B against the baseline A",
                    .subtitle = fmt::format("A is {}, and B is {}", a.run.row.id, b.run.row.id),
                    .figures = {side_figure("A", a.run), side_figure("B", b.run)}};
  document.sections = {verdict_section(comparison, threshold),
                       differences_section(comparison, false), split_section(a, b, comparison)};
  for (const auto& [name, side] : {std::pair("A", &a), {"B", &b}}) {
    for (const std::string& caveat : side->run.row.caveats) {
      document.caveats.push_back(fmt::format("{}: {}", name, caveat));
    }
    document.sections.push_back(
        {.title = fmt::format("Findings in {}", name), .findings = side->findings});
  }
  document.sections.push_back(differences_section(comparison, true));
  for (const auto& [area, facts] : analysis::Provenance::kAreas) {
    document.sections.push_back(changes_section(area, comparison));
  }
  Section gaps{.title = "Not compared"};
  for (const auto& [area, facts] : analysis::Provenance::kAreas) {
    const bool in_a = !(a.run.provenance.*facts).empty();
    const bool in_b = !(b.run.provenance.*facts).empty();
    if (in_a && in_b) continue;
    gaps.paragraphs.push_back(fmt::format("The {} of {} is not recorded.", area,
                                          in_a   ? "B"
                                          : in_b ? "A"
                                                 : "A and B"));
  }
  document.sections.push_back(gaps);
  return document;
}

}  // namespace mlbench::report
