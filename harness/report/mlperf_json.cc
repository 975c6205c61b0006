#include "harness/report/mlperf_json.h"

#include "harness/mlperf/submission_tree.h"
#include "harness/report/check_report.h"
#include "harness/report/json_parts.h"
#include "harness/report/runtime_report.h"

namespace mlbench {
namespace {

/// Members are assigned one by one, as an initialiser list would copy each, and a tree has many.
Json run_json(const mlperf::LoggedRun& run) {
  Json json;
  json["file"] = run.file.string();
  json["minutes"] = run.minutes();
  json["converged"] = run.log.converged();
  json["disqualified"] = run.disqualified;
  json["status"] = run.status();
  json["reason"] = text_or_null(run.failure());
  json["seed"] = run.log.seed;
  json["quality"] = run.log.quality;
  json["progress"] = run.log.progress;
  json["progress_field"] = text_or_null(run.log.progress_field);
  json["elapsed_minutes"] = run.elapsed_minutes();
  json["energy_joules"] = run.energy_joules();
  json["energy_covers"] = text_or_null(run.watts_cover);
  return json;
}

Json set_json(const mlperf::ResultSet& set) {
  const std::vector<double> minutes = set.converged_minutes();
  const bool surplus = set.rule && std::ssize(set.runs) > set.rule->runs;
  return {{"path", set.path.string()},
          {"benchmark", text_or_null(set.benchmark)},
          {"score_minutes", set.score_minutes()},
          {"score_note", text_or_null(score_note(set))},
          {"scaling_factor", set.scaling_factor},
          {"median_window_minutes", surplus ? set.median_window().score_minutes() : std::nullopt},
          {"mean_minutes", set.mean_minutes()},
          {"fastest_minutes", minutes.empty() ? Json() : Json(minutes.front())},
          {"slowest_minutes", minutes.empty() ? Json() : Json(minutes.back())},
          {"deviation_minutes", set.deviation_minutes()},
          {"runs_required", set.rule ? Json(set.rule->runs) : Json()},
          {"energy_joules", set.energy_joules()},
          {"energy_covers", text_or_null(set.energy_covers())},
          {"caveats", set.caveats()},
          {"warnings", set.warnings},
          {"runs", list_of(set.runs, run_json)}};
}

Json problem_json(const mlperf::Problem& problem) {
  return {{"key", problem.key}, {"message", problem.message}};
}

Json log_check_json(const mlperf::LogCheck& log) {
  return {{"file", log.file.string()},
          {"passed", log.passed()},
          {"problems", list_of(log.problems, problem_json)},
          {"warnings", log.warnings}};
}

Json set_check_json(const mlperf::SetCheck& set) {
  const mlperf::Convergence& convergence = set.convergence;
  return {{"path", set.path.string()},
          {"benchmark", text_or_null(set.benchmark)},
          {"division", text_or_null(set.division)},
          {"ruleset", set.ruleset},
          {"passed", set.passed()},
          {"problems", list_of(set.problems, problem_json)},
          {"warnings", set.warnings},
          {"convergence",
           {{"outcome", outcome_of(convergence)},
            {"detail", convergence.detail},
            {"mean", convergence.mean},
            {"reference_mean", convergence.reference_mean},
            {"minimum", convergence.minimum},
            {"factor", convergence.factor}}},
          {"runs", list_of(set.logs, log_check_json)}};
}

Json imported_json(const mlperf::Imported& run) {
  return {{"id", run.directory.filename().string()},
          {"dir", run.directory.string()},
          {"source", run.source.string()},
          {"new", run.is_new}};
}

std::string document(const char* name, Json list) {
  Json json;
  json[name] = std::move(list);
  return to_indented_text(json);
}

}  // namespace

std::string runtime_json(const std::vector<mlperf::ResultSet>& sets) {
  return document("sets", list_of(sets, set_json));
}

std::string check_json(const std::vector<mlperf::SetCheck>& sets) {
  return document("sets", list_of(sets, set_check_json));
}

std::string import_json(const std::vector<mlperf::Imported>& runs) {
  return document("runs", list_of(runs, imported_json));
}

std::string export_json(const std::vector<mlperf::Entry>& entries, const Path& root) {
  return document("sets", list_of(entries, [&](const mlperf::Entry& entry) {
                    Json json = set_json(entry.set);
                    json["path"] = mlperf::results_folder_of(entry, root).string();
                    json["warnings"] = entry.warnings;
                    json["submitter"] = entry.submitter;
                    json["system"] = entry.system;
                    json["division"] = entry.division;
                    json["runs_pooled"] = entry.runs_pooled;
                    return json;
                  }));
}

}  // namespace mlbench
