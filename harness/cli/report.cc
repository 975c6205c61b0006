#include "harness/analysis/read_runs.h"
#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/report/run/output.h"
#include "harness/report/run/run_report.h"

namespace mlbench::cli {
namespace {

struct ReportOptions : CommonOptions {
  report::Output output;
};

std::string report_in(const std::string& format, const CommonOptions& options) {
  std::vector<report::DiagnosedRun> runs;
  for (analysis::Run& run : analysis::read_runs(options.results_folder(), options.run)) {
    runs.push_back(report::diagnosed(std::move(run)));
  }
  if (format == "json") return report::runs_json(runs);
  if (format == "csv") return report::runs_csv(runs);
  return report::print(runs.size() == 1 ? run_document(runs[0]) : group_document(runs), format);
}

int report_command(const ReportOptions& options) {
  const std::string format =
      options.output.chosen_format({"text", "html", "markdown", "csv"}, options.json);
  options.output.write(report_in(format, options));
  return 0;
}

}  // namespace

void add_report(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("report", "Say how a run went, and why it was slow",
                             {"mlbench report latest", "mlbench report latest -o report.html"});
  ReportOptions& options = bind_action(command, report_command);
  add_run_options(command, options);
  command.add_option("--format FORMAT", options.output.format,
                     "text, html, markdown, junit or csv [by FILE's extension, else text]");
  command.add_option("-o,--output FILE", options.output.file, "Write the report to a file");
}

}  // namespace mlbench::cli
