#include <cmath>

#include "harness/analysis/wording.h"
#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/report/run/output.h"
#include "harness/report/run/run_report.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct CompareOptions : CommonOptions {
  std::string a;
  std::string b;
  std::string threshold = "5%";
  Strings figures;
  std::string better;
  report::Output output;
};

analysis::Criteria criteria_of(const CompareOptions& options) {
  std::string_view number = trim(options.threshold);
  if (number.ends_with('%')) number.remove_suffix(1);
  const std::optional<double> percent = parse_number(trim(number));
  if (!percent || !std::isfinite(*percent) || *percent < 0) {
    throw InputError("--threshold takes a percentage such as 5 or 2.5%, not '{}'",
                     options.threshold);
  }
  analysis::Criteria criteria{*percent / 100, options.figures};
  if (options.better.empty()) return criteria;
  if (options.better != "higher" && options.better != "lower") {
    throw InputError("--better takes higher or lower, not '{}'", options.better);
  }
  if (options.figures.empty()) throw InputError("--better needs a --metric to apply to");
  criteria.better =
      options.better == "higher" ? analysis::Better::kHigher : analysis::Better::kLower;
  return criteria;
}

report::DiagnosedRun side(const std::string& target, const CompareOptions& options) {
  std::vector<analysis::Run> runs = runs_to_analyse(target, options);
  if (runs.size() == 1) return report::diagnosed(std::move(runs.front()));
  Strings ids;
  for (const RunState& run : runs_named(target, options)) ids.push_back(run.directory.id());
  throw InputError("'{}' is a group of {} runs; name one of them: {}", target, ids.size(),
                   analysis::listing(ids));
}

int compare_command(const CompareOptions& options) {
  const std::string format =
      options.output.chosen_format({"text", "html", "markdown"}, options.json);
  const analysis::Criteria criteria = criteria_of(options);
  const auto a = side(options.a, options);
  const auto b = side(options.b, options);
  const analysis::Comparison comparison = compare(a.run, b.run, criteria);
  options.output.write(
      format == "json" ? comparison_json(a, b, comparison, criteria.threshold)
                       : print(comparison_document(a, b, comparison, criteria.threshold), format));
  return comparison.verdict == analysis::Difference::Outcome::kRegression ? 1 : 0;
}

}  // namespace

void add_compare(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "compare", "Say how B differs from the baseline A; exit with 1 on a regression",
      {"mlbench compare dlrm_dcnv2_20260105 latest --threshold 2%",
       "mlbench compare results_v5.1/Dell/results/XE9780/dlrm_dcnv2 latest"});
  CompareOptions& options = bind_action(command, compare_command);
  command.add_option("A", options.a, "The baseline: a run, or a folder of MLPerf logs");
  command.add_option("B", options.b, "What is compared with it");
  command.require("A");
  command.require("B");
  command.add_option("--threshold PERCENT", options.threshold, "How much worse B may be");
  command.add_option("--metric NAME", options.figures,
                     "Judge by this figure instead of the time to train; may be repeated");
  command.add_option("--better higher|lower", options.better, "For a metric that does not say");
  add_results_option(command, options);
  add_json_option(command, options);
  command.add_option("--format FORMAT", options.output.format,
                     "text, html or markdown [by FILE's extension, else text]");
  command.add_option("-o,--output FILE", options.output.file, "Write the comparison to a file");
}

}  // namespace mlbench::cli
