#include "harness/report/run_json.h"

#include "harness/checks/findings_file.h"
#include "harness/report/json_parts.h"
#include "harness/report/suite_parts.h"
#include "harness/report/suite_report.h"
#include "launchers/hostlist.h"

namespace mlbench {
namespace {

Json encode(const Results& results, const RunRow& run) {
  return {{"id", run.id},
          {"dir", results.directory(run).path().string()},
          {"state", run.state},
          {"reason", text_or_null(run.reason)},
          {"group", run.group},
          {"swept", text_or_null(run.swept)},
          {"benchmark", run.benchmark},
          {"preset", text_or_null(run.preset)},
          {"system", run.system},
          {"launcher", run.launcher},
          {"user", run.user},
          {"tags", run.tags},
          {"nodes", run.nodes},
          {"ranks", run.ranks},
          {"gpus", run.gpus},
          {"submitted_ms", run.submitted_ms},
          {"trials_planned", run.trials_planned},
          {"trials_succeeded", run.trials_succeeded},
          {"mean_minutes", run.mean_minutes},
          {"caveats", run.caveats}};
}

Json job_json(const JobRow& job) {
  return {{"job", job.job},
          {"cluster", text_or_null(job.cluster)},
          {"launcher_id", text_or_null(job.launcher_id)},
          {"nodes", text_or_null(job.nodes)},
          {"submitted_ms", job.submitted_ms},
          {"released_ms", job.released_ms},
          {"started_ms", job.started_ms},
          {"finished_ms", job.finished_ms}};
}

Json telemetry_json(const TelemetryRow& row) {
  return {{"node", row.node},       {"device", text_or_null(row.device)},
          {"name", row.name},       {"samples", row.samples},
          {"minimum", row.minimum}, {"mean", row.mean},
          {"maximum", row.maximum}, {"increase", row.increase}};
}

Json provenance_json(const ProvenanceRow& row) {
  return {{"node", text_or_null(row.node)}, {"name", row.name}, {"value", row.value}};
}

Json encode(const AttemptRow& attempt) {
  return {{"trial", attempt.trial},
          {"attempt", attempt.attempt},
          {"job", attempt.job},
          {"seed", attempt.seed},
          {"state", attempt.state},
          {"reason", text_or_null(attempt.reason)},
          {"exit_code", attempt.exit_code},
          {"nodes", attempt.nodes},
          {"log", attempt.log},
          {"started_ms", attempt.started_ms},
          {"finished_ms", attempt.finished_ms},
          {"minutes", attempt.minutes},
          {"quality", attempt.quality},
          {"progress", attempt.progress},
          {"metrics", attempt.metrics},
          {"telemetry", list_of(attempt.telemetry, telemetry_json)}};
}

/// Each trial is its newest attempt, with the others under "earlier_attempts".
Json encode_trials(const std::vector<AttemptRow>& attempts) {
  Json trials = Json::array();
  Json earlier = Json::array();
  for (size_t i = 0; i < attempts.size(); ++i) {
    Json attempt = encode(attempts[i]);
    if (i + 1 < attempts.size() && attempts[i + 1].trial == attempts[i].trial) {
      earlier.push_back(attempt);
    } else {
      attempt["earlier_attempts"] = std::exchange(earlier, Json::array());
      trials.push_back(attempt);
    }
  }
  return trials;
}

/// Adds the suite's conclusion to an object.
Json with_conclusion(Json json, const SuiteSummary& suite) {
  Strings all_nodes;
  Json nodes = Json::array();
  Json links = Json::array();
  for (const auto& [system, bad] : suite.culprits) {
    append(all_nodes, bad.nodes);
    for (const std::string& node : bad.nodes) nodes.push_back({{"system", system}, {"node", node}});
    for (const checks::Place& link : bad.links) {
      links.push_back({{"system", system}, {"node", link.node}, {"peer", link.peer}});
    }
  }
  json.update({{"passed", suite.passed()},
               {"exclude", compress_hostlist(all_nodes)},
               {"bad_nodes", nodes},
               {"bad_links", links}});
  return json;
}

Json with_findings(Json json, const RunChecks& run) {
  json.update({{"cpu", text_or_null(run.cpu)}, {"accelerator", text_or_null(run.accelerator)}});
  json.update(Json::parse(checks::findings_to_json(run.findings)));
  return json;
}

}  // namespace

std::string run_list_json(const Results& results, const std::vector<RunRow>& runs) {
  // A line for each run: there may be many thousands, and one tree of them all is slow to build.
  Strings lines;
  for (const RunRow& run : runs) lines.push_back("\n  " + to_one_line(encode(results, run)));
  return fmt::format("{{\"runs\": [{}\n]}}\n", join(lines, ","));
}

std::string run_details_json(const Results& results, const std::vector<RunRow>& runs) {
  std::vector<RunState> states;
  for (const RunRow& run : runs) states.push_back(RunState::read(results.directory(run)));
  const SuiteSummary suite(states);
  Json list = Json::array();
  for (const RunRow& run : runs) {
    const RunRecord record = results.database().details(run);
    Json json = encode(results, run);
    json["jobs"] = list_of(record.jobs, job_json);
    json["trials"] = encode_trials(record.attempts);
    json["provenance"] = list_of(record.provenance, provenance_json);
    list.push_back(with_findings(json, suite.runs[list.size()]));
  }
  return to_indented_text(with_conclusion({{"group", runs.at(0).group}, {"runs", list}}, suite));
}

std::string suite_json(const std::vector<RunState>& runs) {
  const SuiteSummary suite(runs);
  Json list = Json::array();
  for (const RunChecks& run : suite.runs) {
    list.push_back(with_findings({{"id", run.id},
                                  {"title", run.title},
                                  {"system", run.system},
                                  {"state", run.verdict.state},
                                  {"reason", text_or_null(run.verdict.reason)},
                                  {"seconds", run.seconds}},
                                 run));
  }
  return to_indented_text(
      with_conclusion({{"group", runs.at(0).plan.group}, {"runs", list}}, suite));
}

}  // namespace mlbench
