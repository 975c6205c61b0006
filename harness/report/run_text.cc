#include "harness/report/run_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/checks/check.h"
#include "harness/report/table.h"
#include "support/clock.h"
#include "support/units.h"

namespace mlbench {
namespace {

std::string figure(std::optional<double> value) {
  return value ? checks::format_figure(*value) : "-";
}

std::string state_text(const RunRow& run) {
  static const std::map<std::string, const char*> kMeanings = {
      {"BeginTime", "its start time has not come"},
      {"Dependency", "it waits for an earlier job"},
      {"JobHeldAdmin", "an administrator holds it"},
      {"JobHeldUser", "'mlbench resume' releases it"},
      {"PartitionNodeLimit", "the partition does not allow that many nodes"},
      {"PartitionTimeLimit", "the partition does not allow its time limit"},
      {"Priority", "other jobs are ahead of it"},
      {"Resources", "it waits for nodes to come free"}};
  if (run.reason.empty()) return run.state;
  const auto meaning = kMeanings.find(run.reason);
  return fmt::format("{}: {}{}", run.state, run.reason,
                     meaning != kMeanings.end() ? fmt::format(" ({})", meaning->second) : "");
}

Table timeline(const RunRecord& record) {
  const auto moment = [](std::optional<int64_t> ms) { return ms ? format_time(*ms) : "-"; };
  Table table({"Job", "Submitted", "Released", "Running", "Finished", "Nodes"});
  for (const JobRow& job : record.jobs) {
    if (record.run.state == "skipped" && !job.started_ms) continue;  // None was queued.
    table.add_row({record.run.launcher + ' ' + job.launcher_id, moment(job.submitted_ms),
                   moment(job.released_ms), moment(job.started_ms), moment(job.finished_ms),
                   job.nodes});
  }
  return table;
}

Table overview(const RunRecord& record, const Path& directory) {
  const RunRow& run = record.run;
  Table table({"", ""});
  table.add_row({"Run", run.id});
  table.add_row({"State", state_text(run)});
  table.add_row(
      {"Benchmark", run.preset.empty() ? run.benchmark : run.benchmark + ", " + run.preset});
  table.add_row({"System", fmt::format("{}: {}, {}, {}", run.system, count_of(run.nodes, "node"),
                                       count_of(run.ranks, "rank"), count_of(run.gpus, "GPU"))});
  table.add_row({"Submitted", fmt::format("{} by {}", format_time(run.submitted_ms), run.user)});
  if (run.group != run.id) table.add_row({"Group", run.group});
  if (!run.swept.empty()) table.add_row({"Sweep", run.swept});
  if (!run.tags.empty()) table.add_row({"Tags", join(run.tags, ", ")});
  if (!run.caveats.empty()) table.add_row({"Caveats", join(run.caveats, ", ")});
  table.add_row({"Directory", directory});
  return table;
}

std::string trial_name(const AttemptRow& attempt) {
  if (attempt.attempt == 0) return std::to_string(attempt.trial);
  return fmt::format("{} (attempt {})", attempt.trial, attempt.attempt);
}

Table trials(const RunRecord& record) {
  Table table(
      {"Trial", "State", ">Seed", ">Elapsed", ">Minutes to train", ">Progress", ">Quality", ""});
  for (const AttemptRow& one : record.attempts) {
    const auto until = one.state == "running" ? std::optional(now_ms()) : one.finished_ms;
    const std::string elapsed = until ? format_duration((*until - one.started_ms) / 1e3) : "-";
    table.add_row({trial_name(one), one.state, std::to_string(one.seed), elapsed,
                   cell(one.minutes, 4), figure(one.progress), cell(one.quality, 5), one.reason});
  }
  return table;
}

/// The series that are always shown. Energy is among the metrics, and `--json` has all.
bool is_vital(std::string_view series) {
  static const Strings kVital = {"gpu_power_watts",       "gpu_temperature_celsius",
                                 "gpu_sm_clock_hertz",    "gpu_utilization_ratio",
                                 "gpu_memory_used_bytes", "cpu_utilization_ratio",
                                 "memory_used_bytes",     "node_power_watts"};
  return contains(kVital, series);
}

bool shows_a_fault(const TelemetryRow& row) {
  static const Strings kFaults = {"*_errors",
                                  "gpu_throttle_thermal",
                                  "gpu_throttle_hardware",
                                  "gpu_throttle_power_brake",
                                  "gpu_remapped_rows",
                                  "gpu_pcie_replays",
                                  "gpu_other_processes",
                                  "infiniband_send_discards",
                                  "infiniband_link_*"};
  return row.increase.value_or(row.mean.value_or(0)) > 0 && checks::matches_any(kFaults, row.name);
}

std::set<std::string> series_to_show(const RunRecord& record) {
  std::set<std::string> names;
  for (const AttemptRow& attempt : record.attempts) {
    for (const TelemetryRow& row : attempt.telemetry) {
      if (is_vital(row.name) || shows_a_fault(row)) names.insert(row.name);
    }
  }
  return names;
}

/// Across nodes and devices, gauges are averaged and counters' growth is summed.
std::map<std::string, std::optional<double>> figures_of(const AttemptRow& attempt,
                                                        const std::set<std::string>& series) {
  std::map<std::string, std::vector<double>> values;
  for (const TelemetryRow& row : attempt.telemetry) {
    if (!series.contains(row.name)) continue;
    if (row.mean) values[row.name + " (mean)"].push_back(*row.mean);
    if (row.increase) values[row.name + " (total)"].push_back(*row.increase);
  }
  auto figures = attempt.metrics;
  for (const auto& [name, all] : values) {
    double sum = 0;
    for (const double value : all) sum += value;
    figures[name] = name.ends_with("(mean)") ? sum / all.size() : sum;
  }
  return figures;
}

/// A column for each of the last few attempts; `--json` has them all.
Table figures(const RunRecord& record) {
  constexpr size_t kMostColumns = 10;
  const size_t count = std::min(record.attempts.size(), kMostColumns);
  const std::set<std::string> series = series_to_show(record);
  Strings headings = {"Trial"};
  std::map<std::string, Strings> rows;
  for (size_t i = 0; i < count; ++i) {
    const AttemptRow& attempt = record.attempts[record.attempts.size() - count + i];
    headings.push_back('>' + trial_name(attempt));
    for (const auto& [name, value] : figures_of(attempt, series)) {
      Strings& row = rows.try_emplace(name, count + 1, "-").first->second;
      row[0] = name;
      row[i + 1] = figure(value);
    }
  }
  Table table(headings);
  for (const auto& [name, row] : rows) table.add_row(row);
  return table;
}

}  // namespace

std::string run_list_text(const std::vector<RunRow>& runs) {
  const bool swept =
      std::ranges::any_of(runs, [](const RunRow& run) { return !run.swept.empty(); });
  Table table({"Run", "Preset", "System", "State", ">Trials", ">Mean minutes", "Tags", "Caveats",
               swept ? "Sweep" : ""});
  for (const RunRow& run : runs) {
    table.add_row({run.id, run.preset, run.system, run.state,
                   fmt::format("{}/{}", run.trials_succeeded, run.trials_planned),
                   cell(run.mean_minutes, 4), join(run.tags, ", "), join(run.caveats, ", "),
                   run.swept});
  }
  return table.render();
}

std::string run_details_text(const RunRecord& record, const Path& directory) {
  Strings parts;
  for (const Table& table :
       {overview(record, directory), timeline(record), trials(record), figures(record)}) {
    if (!table.empty()) parts.push_back(table.render());
  }
  return join(parts, "\n");
}

}  // namespace mlbench
