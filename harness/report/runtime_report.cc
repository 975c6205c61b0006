#include "harness/report/runtime_report.h"

#include "harness/report/table.h"
#include "support/json.h"

namespace mlbench {
namespace {

using mlperf::LoggedRun;
using mlperf::ResultSet;

std::string score_line(const ResultSet& set) {
  if (const auto score = set.score_minutes()) return fmt::format("{:.4f} min (unverified)", *score);
  if (!set.rule) return "none; no MLPerf rule is known for this benchmark";
  if (std::ssize(set.runs) < set.rule->runs) {
    return fmt::format("none; a valid score needs {} runs", set.rule->runs);
  }
  return fmt::format("none; at most {} may fail", count_of(set.rule->dropped, "run"));
}

std::string set_text(const ResultSet& set) {
  Table runs({"Log", ">Minutes", ">Quality", "Result"});
  for (const LoggedRun& run : set.runs) {
    runs.add_row({run.file.filename(), cell(run.minutes(), 4), cell(run.log.quality, 5),
                  run.log.converged() ? "converged" : run.log.failure()});
  }
  Table totals({"", ""});
  totals.add_row({"Converged", fmt::format("{} of {}", set.converged(), set.runs.size())});
  if (set.mean_minutes()) totals.add_row({"Mean", cell(set.mean_minutes(), 4) + " min"});
  totals.add_row({"Score", score_line(set)});
  if (!set.caveats().empty()) totals.add_row({"Caveats", join(set.caveats(), ", ")});
  return fmt::format("{} in {}\n\n{}\n{}",
                     set.benchmark.empty() ? "Runs" : printable(set.benchmark),
                     printable(set.path.string()), runs.render("  "), totals.render("  "));
}

Json set_json(const ResultSet& set) {
  Json runs = Json::array();
  for (const LoggedRun& run : set.runs) {
    runs.push_back({{"file", run.file.string()},
                    {"minutes", run.minutes()},
                    {"converged", run.log.converged()},
                    {"reason", run.log.converged() ? Json() : Json(run.log.failure())},
                    {"seed", run.log.seed},
                    {"quality", run.log.quality},
                    {"progress", run.log.progress}});
  }
  return {{"path", set.path.string()},
          {"benchmark", set.benchmark.empty() ? Json() : Json(set.benchmark)},
          {"score_minutes", set.score_minutes()},
          {"mean_minutes", set.mean_minutes()},
          {"runs_required", set.rule ? Json(set.rule->runs) : Json()},
          {"energy_joules", nullptr},
          {"caveats", set.caveats()},
          {"runs", runs}};
}

}  // namespace

std::string runtime_text(const std::vector<ResultSet>& sets) {
  Strings parts;
  for (const ResultSet& set : sets) parts.push_back(set_text(set));
  return join(parts, "\n");
}

std::string runtime_json(const std::vector<ResultSet>& sets) {
  Json list = Json::array();
  for (const ResultSet& set : sets) list.push_back(set_json(set));
  return to_indented_text({{"sets", list}});
}

}  // namespace mlbench
