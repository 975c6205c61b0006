#include <fmt/core.h>

#include "harness/report/suite_parts.h"
#include "harness/report/suite_report.h"
#include "harness/report/table.h"
#include "support/units.h"

namespace mlbench {
namespace {

std::string runs_table(const SuiteSummary& suite) {
  Table table({"Benchmark", "System", "Processors", "State", ">Passed", ">Failed", ">Skipped",
               ">Time", "Run"});
  for (const RunChecks& run : suite.runs) {
    CheckCounts counts;
    counts.add(run);
    table.add_row({run.title, run.system, processors_text(run), run.verdict.state,
                   std::to_string(counts.passed), std::to_string(counts.failed),
                   std::to_string(counts.skipped),
                   run.seconds ? format_duration(*run.seconds) : "-", run.id});
  }
  return table.render();
}

std::string conclusion(const SuiteSummary& suite) {
  Strings lines = {suite.headline()};
  append(lines, suite.advice());
  return join(lines, "\n") + '\n';
}

}  // namespace

std::string suite_text(const std::vector<RunState>& runs) {
  SuiteSummary suite(runs);
  suite.read_caveats(runs);
  Strings parts;
  for (const RunChecks& run : suite.runs) {
    parts.push_back(
        printable(fmt::format("{} on {}: {}", run.title, run.system, run.verdict.state)) + '\n' +
        caveat_line(run) + check_lines(run) + metric_lines(run));
  }
  append(parts, {runs_table(suite), conclusion(suite)});
  return join(parts, "\n");
}

std::string run_checks_text(const RunState& run) {
  const SuiteSummary suite({run});
  if (!suite.runs[0].has_checks) return "";
  return fmt::format("Checks\n{}\n{}", check_lines(suite.runs[0]), conclusion(suite));
}

}  // namespace mlbench
