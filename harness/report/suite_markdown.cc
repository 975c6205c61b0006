#include <fmt/core.h>

#include <algorithm>

#include "harness/report/suite_parts.h"
#include "harness/report/suite_report.h"
#include "harness/report/table.h"
#include "support/printable.h"
#include "support/units.h"

namespace mlbench {
namespace {

// In bytes, which are never fewer than characters.
constexpr size_t kLongestReport = 60'000;
constexpr size_t kLongestAdvice = 10'000;
constexpr size_t kLongestTable = 20'000;
constexpr size_t kLongestSection = 8'000;
constexpr size_t kLongestNote = 100;  // That says what was left out.

/// In a code span nothing is markup or a mention, and a table's cell ends only at a bare bar.
std::string code(std::string_view text) {
  const std::string line = printable(shortened(text, 100));
  if (trim(line).empty()) return "";
  return '`' + replace_all(replace_all(line, "`", "'"), "|", "¦") + '`';
}

/// As many whole lines as fit, in a fence that none of them can close.
std::string fenced(std::string text, size_t bytes) {
  if (text.size() > bytes) {
    const size_t end = text.rfind('\n', bytes);
    text = (end == text.npos ? shortened(text, bytes) : text.substr(0, end)) + "\n(cut)\n";
  }
  return "```text\n" + replace_all(text, "```", "'''") + "```\n";
}

const char* mark_of(const Verdict& verdict) {
  if (verdict.state == state::kSucceeded) return "✅";
  if (verdict.state == state::kSkipped) return "➖";
  return verdict.state == state::kPending || verdict.state == state::kRunning ? "⏳" : "❌";
}

std::string row_of(const RunChecks& run) {
  CheckCounts counts;
  counts.add(run);
  return fmt::format("| {} {} | {} | {} | {} | {} | {} | {} | {} |\n", mark_of(run.verdict),
                     code(run.verdict.state), code(run.title), code(run.system),
                     code(processors_text(run)), counts.passed, counts.failed, counts.skipped,
                     run.seconds ? format_duration(*run.seconds) : "");
}

std::string section_of(const RunChecks& run) {
  return fmt::format(
      "\n<details{}><summary>\n\n{} {} on {} ({})\n\n</summary>\n\n{}\n</details>\n",
      run.verdict.is_good() ? "" : " open", mark_of(run.verdict), code(run.title), code(run.system),
      code(run.id),
      fenced(caveat_line(run) + check_lines(run) + metric_lines(run), kLongestSection));
}

/// A part for each run, until `bytes` are used up.
std::string while_it_fits(const std::vector<RunChecks>& runs, size_t bytes,
                          std::string (*part_of)(const RunChecks&)) {
  std::string text;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::string part = part_of(runs[i]);
    if (text.size() + part.size() > bytes) {
      return text + fmt::format("\nLeft out for length: {}. The text report has all.\n",
                                count_of(static_cast<int64_t>(runs.size() - i), "run"));
    }
    text += part;
  }
  return text;
}

}  // namespace

std::string suite_markdown(const std::vector<RunState>& runs) {
  SuiteSummary suite(runs);
  suite.read_caveats(runs);
  std::stable_partition(suite.runs.begin(), suite.runs.end(),
                        [](const RunChecks& run) { return !run.verdict.is_good(); });
  std::string text = fmt::format("### {}\n\n", suite.headline());
  if (const Strings advice = suite.advice(); !advice.empty()) {
    text += fenced(join(advice, "\n") + '\n', kLongestAdvice) + '\n';
  }
  text +=
      "| State | Benchmark | System | Processors | Passed | Failed | Skipped | Time |\n"
      "|---|---|---|---|--:|--:|--:|--:|\n";
  text += while_it_fits(suite.runs, kLongestTable, row_of);
  return text + while_it_fits(suite.runs, kLongestReport - kLongestNote - text.size(), section_of);
}

}  // namespace mlbench
