#include <fmt/core.h>

#include "harness/checks/metric.h"
#include "harness/report/escape.h"
#include "harness/report/suite_parts.h"
#include "harness/report/suite_report.h"
#include "support/printable.h"

namespace mlbench {
namespace {

using report::xml_text;

std::string counts_of(const CheckCounts& counts) {
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")",
                     counts.passed + counts.failed + counts.skipped, counts.failed, counts.skipped);
}

std::string property(std::string_view name, std::string_view value) {
  if (value.empty()) return "";
  return fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", xml_text(name),
                     xml_text(value));
}

/// A pass keeps its name from run to run, whatever the nodes, so that a CI server can follow it.
std::string test_case(const checks::Check& check, const std::string& suite,
                      std::map<std::string, int>& uses_of_name) {
  const std::string where = check.where();
  std::string name = check.title() + (check.failed() && !where.empty() ? " on " + where : "");
  if (const int use = ++uses_of_name[name]; use > 1) name += fmt::format(" ({})", use);
  const std::string message = xml_text(shortened(check.detail, 2000));
  Strings facts = {xml_text(where), message, xml_text(check.source)};
  std::erase(facts, "");
  const std::string text = join(facts, "\n");

  std::string body = fmt::format("<system-out>{}</system-out>", text);
  if (check.failed()) {
    body = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", xml_text(check.kind),
                       message, text);
  } else if (check.outcome == checks::Outcome::kSkipped) {
    body = fmt::format(R"(<skipped message="{}"/>)", message);
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", suite,
                     xml_text(name), body);
}

std::string test_suite(const RunChecks& run) {
  CheckCounts counts;
  counts.add(run);
  const std::string name = xml_text(run.system + '.' + run.title);
  std::string xml = fmt::format("  <testsuite name=\"{}\" {} time=\"{:.3f}\">\n    <properties>\n",
                                name, counts_of(counts), run.seconds.value_or(0));
  xml += property("run", run.id) + property("state", run.verdict.state) + property("cpu", run.cpu) +
         property("accelerator", run.accelerator);
  for (const checks::Metric& metric : checks::group_by_name(run.findings.metrics)) {
    xml += property("metric." + metric.name, checks::format_figure(metric.median(), metric.unit));
  }
  xml += "    </properties>\n";
  std::map<std::string, int> uses_of_name;
  for (const checks::Check& check : run.findings.checks) {
    xml += test_case(check, name, uses_of_name);
  }
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string suite_junit(const std::vector<RunState>& runs) {
  const SuiteSummary suite(runs);
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n",
                  xml_text(runs.at(0).plan.group), counts_of(suite.counts));
  for (const RunChecks& run : suite.runs) xml += test_suite(run);
  return xml + "</testsuites>\n";
}

}  // namespace mlbench
