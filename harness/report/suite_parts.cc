#include "harness/report/suite_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/checks/metric.h"
#include "harness/report/table.h"
#include "launchers/hostlist.h"
#include "mllog/summary.h"
#include "support/printable.h"

namespace mlbench {
namespace {

using checks::Check;
using checks::format_figure;
using checks::Outcome;

const char* mark_of(Outcome outcome) {
  if (outcome == Outcome::kPassed) return "✓";
  return outcome == Outcome::kFailed ? "✗" : "-";
}

Strings row_of(const Check& check) {
  std::string detail = shortened(check.detail, 400);
  if (check.outcome == Outcome::kSkipped) detail = "skipped: " + detail;
  if (check.failed() && !check.source.empty()) detail += " [" + check.source + ']';
  return {mark_of(check.outcome), shortened(check.title(), 60), shortened(check.where(), 40),
          detail};
}

/// How many checks of one kind and outcome are shown one by one.
size_t most_shown(const Check& check) {
  if (check.failed() || check.kind == "require" || check.kind == "forbid") return 40;
  return check.outcome == Outcome::kSkipped ? 10 : 4;
}

std::string links_text(const std::vector<checks::Place>& links) {
  constexpr size_t kMostLinks = 20;
  Strings names;
  for (size_t i = 0; i < std::min(links.size(), kMostLinks); ++i) {
    names.push_back(links[i].describe());
  }
  if (links.size() > kMostLinks) names.push_back(fmt::format("{} more", links.size() - kMostLinks));
  return join(names, ", ");
}

/// The titles of the checks that each of several nodes failed, and none of their GPUs passed.
std::set<std::string> failed_everywhere(const std::vector<Check>& checks, int64_t nodes) {
  std::map<std::string, std::set<std::string>> failing;
  for (const Check& check : checks) {
    if (!check.failed() || check.place.node.empty() || check.place.is_link()) continue;
    failing[check.title()].insert(check.place.node);
  }
  for (const Check& check : checks) {
    if (check.outcome == Outcome::kPassed) failing.erase(check.title());
  }
  std::set<std::string> titles;
  for (const auto& [title, those] : failing) {
    if (nodes > 1 && std::ssize(those) == nodes) titles.insert(title);
  }
  return titles;
}

}  // namespace

void CheckCounts::add(const RunChecks& run) {
  for (const Check& check : run.findings.checks) {
    ++(check.failed() ? failed : check.outcome == Outcome::kPassed ? passed : skipped);
  }
}

SuiteSummary::SuiteSummary(const std::vector<RunState>& states) {
  std::map<std::string, std::vector<Check>> failures;
  for (const RunState& state : states) {
    const RunChecks& run = runs.emplace_back(checks_of(state));
    counts.add(run);
    const std::vector<Check>& all = run.findings.checks;
    const auto shared = failed_everywhere(all, state.plan.settings.integer("nodes").value_or(0));
    if (!shared.empty()) failing_everywhere[run.system].push_back(run.title);
    std::copy_if(
        all.begin(), all.end(), std::back_inserter(failures[run.system]),
        [&](const Check& check) { return check.failed() && !shared.contains(check.title()); });
  }
  has_several_systems = failures.size() > 1;
  for (const auto& [system, failed] : failures) {
    checks::Culprits found = checks::culprits_of(failed);
    if (!found.nodes.empty() || !found.links.empty()) culprits[system] = std::move(found);
  }
}

void SuiteSummary::read_caveats(const std::vector<RunState>& states) {
  for (size_t i = 0; i < states.size(); ++i) {
    for (const Attempt& attempt : states[i].attempts) {
      const Path log = states[i].directory.log_of(attempt);
      if (!fs::exists(log)) continue;
      for (const std::string& caveat : mllog::summarize(log).caveats) {
        if (!contains(runs[i].caveats, caveat)) runs[i].caveats.push_back(caveat);
      }
    }
  }
}

bool SuiteSummary::passed() const {
  return std::all_of(runs.begin(), runs.end(),
                     [](const RunChecks& run) { return run.verdict.is_good(); });
}

std::string SuiteSummary::headline() const {
  const char* word =
      counts.failed > 0 ? "Failed"
      : !passed()       ? "Not finished"
      : std::all_of(runs.begin(), runs.end(),
                    [](const auto& run) { return run.verdict.state == state::kSkipped; })
          ? "Skipped"
          : "Passed";
  return fmt::format("{}: {}; {} passed, {} failed, {} skipped", word,
                     count_of(std::ssize(runs), "run"), count_of(counts.passed, "check"),
                     counts.failed, counts.skipped);
}

Strings SuiteSummary::advice() const {
  const auto of = [&](const std::string& system) {
    return has_several_systems ? " of " + system : "";
  };
  Strings lines;
  for (const auto& [system, titles] : failing_everywhere) {
    lines.push_back(fmt::format("Every node{} fails {}: suspect the software or its settings",
                                of(system), shortened(join(titles, ", "), 200)));
  }
  for (const auto& [system, bad] : culprits) {
    const std::string where = of(system);
    if (!bad.links.empty()) lines.push_back("Bad links" + where + ": " + links_text(bad.links));
    if (bad.nodes.empty()) continue;
    const std::string list = compress_hostlist(bad.nodes);
    lines.push_back("Bad nodes" + where + ": " + list);
    lines.push_back("Leave them out with: --exclude=" + shell_quote(list));
  }
  std::transform(lines.begin(), lines.end(), lines.begin(), printable);
  return lines;
}

std::string processors_text(const RunChecks& run) {
  if (run.accelerator.empty() || run.accelerator == "none") return run.cpu;
  return run.cpu + " + " + run.accelerator;
}

std::string caveat_line(const RunChecks& run) {
  if (run.caveats.empty()) return "";
  return "  Caveats: " + printable(shortened(join(run.caveats, ", "), 400)) + '\n';
}

std::string check_lines(const RunChecks& run) {
  using Crowd = std::pair<std::string, Outcome>;
  std::vector<Check> checks = run.findings.checks;
  std::stable_partition(checks.begin(), checks.end(), std::mem_fn(&Check::failed));
  std::map<Crowd, size_t> sizes;
  for (const Check& check : checks) ++sizes[{check.kind, check.outcome}];

  Table table({"", "", "", ""});
  std::map<Crowd, size_t> seen;
  for (const Check& check : checks) {
    const size_t size = sizes[{check.kind, check.outcome}];
    const size_t index = seen[{check.kind, check.outcome}]++;
    const size_t most = most_shown(check);
    const size_t shown = size > most && most < 10 ? 0 : most;
    if (index < shown) table.add_row(row_of(check));
    if (index != shown) continue;
    table.add_row({mark_of(check.outcome), check.kind, "",
                   fmt::format("{}{} {}", size - shown, shown > 0 ? " more" : "",
                               checks::word_for(check.outcome))});
  }
  return table.render("  ");
}

std::string metric_lines(const RunChecks& run) {
  constexpr size_t kMostMetrics = 40;  // As many as sdpa's full preset has.
  const std::vector<checks::Metric> metrics = checks::group_by_name(run.findings.metrics);
  Table table({"Metric", ">Median", "Unit", ">Lowest", ">Highest"});
  for (size_t i = 0; i < std::min(metrics.size(), kMostMetrics); ++i) {
    const std::vector<double> values = metrics[i].sorted();
    table.add_row({shortened(metrics[i].name, 60), format_figure(metrics[i].median()),
                   shortened(metrics[i].unit, 20), format_figure(values.front()),
                   format_figure(values.back())});
  }
  if (metrics.size() > kMostMetrics) {
    table.add_row({fmt::format("and {} more", metrics.size() - kMostMetrics)});
  }
  return table.empty() ? "" : table.render("    ");
}

}  // namespace mlbench
