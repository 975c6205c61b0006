#include "harness/report/json_parts.h"

#include "harness/report/run/run_report.h"
#include "harness/report/suite_report.h"

namespace mlbench::report {
namespace {

Json encode(const std::optional<analysis::Range>& range) {
  return range ? Json::array({range->low, range->high}) : Json();
}

Json encode(const std::vector<analysis::Finding>& findings) {
  Json list = Json::array();
  for (const analysis::Finding& finding : findings) {
    Json places = Json::array();
    for (const analysis::Place& place : finding.places) {
      places.push_back({{"node", place.node}, {"gpu", text_or_null(place.gpu)}});
    }
    list.push_back({{"kind", finding.kind},
                    {"serious", finding.serious},
                    {"text", finding.text},
                    {"evidence", finding.evidence},
                    {"advice", text_or_null(finding.advice)},
                    {"trials", finding.trials},
                    {"places", places}});
  }
  return list;
}

Json encode(const analysis::Trial& trial) {
  return {{"trial", trial.index()},
          {"state", trial.row.state},
          {"reason", text_or_null(trial.row.reason)},
          {"seed", trial.row.seed},
          {"minutes", trial.row.minutes},
          {"elapsed_seconds", trial.elapsed_seconds()},
          {"training_seconds", trial.training_seconds()},
          {"evaluation_seconds", trial.evaluation_seconds()},
          {"progress", trial.progress()},
          {"progress_unit", text_or_null(trial.timeline.progress_unit)},
          {"throughput", trial.throughput()},
          {"quality", trial.row.quality},
          {"energy_joules", trial.energy_joules},
          {"metrics", trial.row.metrics}};
}

Json encode(const DiagnosedRun& diagnosed) {
  const analysis::Run& run = diagnosed.run;
  Json json = {{"id", run.row.id},
               {"dir", run.path.string()},
               {"benchmark", run.row.benchmark},
               {"system", text_or_null(run.row.system)},
               {"swept", text_or_null(run.row.swept)},
               {"state", run.row.state},
               {"caveats", run.row.caveats},
               {"score_minutes", run.set.score_minutes()},
               {"mean_minutes", run.set.mean_minutes()},
               {"energy_scope", text_or_null(run.energy_scope)},
               {"findings", encode(diagnosed.findings)},
               {"trials", Json::array()}};
  for (const analysis::Trial& trial : run.trials) json["trials"].push_back(encode(trial));
  for (const auto& [area, facts] : analysis::Provenance::kAreas) json[area] = run.provenance.*facts;
  return json;
}

}  // namespace

std::string runs_json(const std::vector<DiagnosedRun>& runs) {
  Json list = Json::array();
  for (const DiagnosedRun& run : runs) list.push_back(encode(run));
  // A folder of logs has no run directory, and so no checks.
  const Json checks = runs.at(0).run.state ? Json::parse(suite_json(states_of(runs))) : Json();
  return to_indented_text({{"group", runs[0].run.row.group}, {"runs", list}, {"checks", checks}});
}

std::string comparison_json(const DiagnosedRun& a, const DiagnosedRun& b,
                            const analysis::Comparison& comparison, double threshold) {
  Json figures = Json::object();
  for (const analysis::Difference& one : comparison.differences) {
    figures[one.name] = {{"unit", text_or_null(one.kind.unit)},
                         {"a", one.a},
                         {"b", one.b},
                         {"difference", one.b - one.a},
                         {"interval", encode(one.interval)},
                         {"change", one.relative(one.b - one.a)},
                         {"outcome", text_or_null(name_of(one.outcome))},
                         {"decides", one.decides}};
  }
  Json split = Json::object();
  for (const analysis::Cause& part : comparison.split) {
    split[part.name] = {{"seconds", part.seconds}, {"interval", encode(part.interval)}};
  }
  Json changes = Json::array();
  for (const analysis::ProvenanceChange& one : comparison.changes) {
    changes.push_back({{"area", one.area}, {"name", one.name}, {"a", one.a}, {"b", one.b}});
  }
  return to_indented_text({{"verdict", name_of(comparison.verdict)},
                           {"threshold", threshold},
                           {"figures", figures},
                           {"split", split},
                           {"differences", changes},
                           {"notes", comparison.notes},
                           {"a", encode(a)},
                           {"b", encode(b)}});
}

}  // namespace mlbench::report
