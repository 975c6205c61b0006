#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/report/run/output.h"
#include "harness/report/run/run_report.h"
#include "harness/report/suite_report.h"

namespace mlbench::cli {
namespace {

struct ReportOptions : CommonOptions {
  report::Output output;
};

std::string group_summary(const std::vector<report::DiagnosedRun>& runs,
                          const std::string& format) {
  constexpr size_t kLongestComment = 65'536;
  const std::string more = print(group_supplement(runs), format);
  if (format == "text") {
    // The summary ends with the nodes to leave out, which should stay the last thing on screen.
    return (more.empty() ? "" : more + '\n') + suite_text(states_of(runs));
  }
  const std::string summary = suite_markdown(states_of(runs));
  const bool fits = summary.size() + more.size() < kLongestComment;
  return summary + (more.empty() || !fits ? "" : '\n' + more);
}

std::string report_in(const std::string& format, const CommonOptions& options) {
  if (format == "junit") return suite_junit(runs_in(options.run, options));
  std::vector<report::DiagnosedRun> runs;
  for (analysis::Run& run : runs_to_analyse(options.run, options)) {
    runs.push_back(report::diagnosed(std::move(run)));
  }
  if (format == "json") return report::runs_json(runs);
  if (format == "csv") return report::runs_csv(runs);
  if (runs.size() == 1) return print(run_document(runs[0]), format);
  return format == "html" ? to_html(group_document(runs)) : group_summary(runs, format);
}

int report_command(const ReportOptions& options) {
  const std::string format =
      options.output.chosen_format({"text", "html", "markdown", "junit", "csv"}, options.json);
  options.output.write(report_in(format, options));
  return 0;
}

}  // namespace

void add_report(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("report", "Say how a run went, and why it was slow",
                             {"mlbench report latest", "mlbench report latest -o report.html"});
  ReportOptions& options = bind_action(command, report_command);
  command.add_option("RUN", options.run, "A run or group, or a folder of MLPerf logs");
  add_results_option(command, options);
  add_json_option(command, options);
  command.add_option("--format FORMAT", options.output.format,
                     "text, html, markdown, junit or csv [by FILE's extension, else text]");
  command.add_option("-o,--output FILE", options.output.file, "Write the report to a file");
}

}  // namespace mlbench::cli
