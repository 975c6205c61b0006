#include "harness/report/check_report.h"

#include <fmt/core.h>

#include "harness/report/table.h"

namespace mlbench {
namespace {

std::string set_text(const mlperf::SetCheck& set) {
  Table logs({"Log", "Result", "Findings"});
  for (const mlperf::LogCheck& log : set.logs) {
    Strings findings;
    for (const mlperf::Problem& problem : log.problems) findings.push_back(problem.message);
    for (const std::string& warning : log.warnings) findings.push_back("warning: " + warning);
    logs.add_row({log.file.filename(), log.passed() ? "passed" : "failed",
                  findings.empty() ? "" : findings[0]});
    for (size_t i = 1; i < findings.size(); ++i) logs.add_row({"", "", findings[i]});
  }

  Table totals({"", ""});
  totals.add_row({"Convergence", outcome_of(set.convergence) + ": " + set.convergence.detail});
  if (set.convergence.factor) totals.add_row({"Factor", cell(set.convergence.factor, 6)});
  for (const std::string& warning : set.warnings) totals.add_row({"Warning", warning});
  for (const mlperf::Problem& problem : set.problems) {
    if (problem.key != "convergence") totals.add_row({"Problem", problem.message});
  }
  totals.add_row({"Result", set.passed() ? "passed" : "failed"});
  const std::string heading = fmt::format(
      "{} in {}: ruleset {}, {} division", set.benchmark.empty() ? "Runs" : set.benchmark,
      set.path.string(), set.ruleset, set.division.empty() ? "no" : set.division);
  return fmt::format("{}\n\n{}\n{}", printable(heading), logs.render("  "), totals.render("  "));
}

}  // namespace

std::string outcome_of(const mlperf::Convergence& convergence) {
  using enum mlperf::Convergence::Outcome;
  if (convergence.outcome == kSkipped) return "skipped";
  return convergence.outcome == kPassed ? "passed" : "failed";
}

std::string check_text(const std::vector<mlperf::SetCheck>& sets) {
  Strings parts;
  for (const mlperf::SetCheck& set : sets) parts.push_back(set_text(set));
  return join(parts, "\n");
}

}  // namespace mlbench
