#include "harness/report/run_text.h"

#include <fmt/core.h>

#include <cmath>

#include "harness/report/table.h"
#include "support/clock.h"
#include "support/units.h"

namespace mlbench {
namespace {

/// Four significant digits, but never an exponent for a large figure.
std::string figure(std::optional<double> value) {
  if (!value) return "-";
  return std::abs(*value) >= 1000 ? cell(value, 0) : fmt::format("{:.4g}", *value);
}

Table overview(const RunRecord& record, const Path& directory) {
  const RunRow& run = record.run;
  Table table({"", ""});
  table.add_row({"Run", run.id});
  table.add_row({"State", run.reason.empty() ? run.state : run.state + ": " + run.reason});
  table.add_row(
      {"Benchmark", run.preset.empty() ? run.benchmark : run.benchmark + ", " + run.preset});
  table.add_row({"System", fmt::format("{}: {}, {}, {}", run.system, count_of(run.nodes, "node"),
                                       count_of(run.ranks, "rank"), count_of(run.gpus, "GPU"))});
  table.add_row({"Submitted", fmt::format("{} by {}", format_time(run.submitted_ms), run.user)});
  for (const JobRow& job : record.jobs) {
    table.add_row({"Job", fmt::format("{} {}{}", run.launcher, job.launcher_id,
                                      job.nodes.empty() ? "" : " on " + job.nodes)});
  }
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
  Table table({"Trial", "State", ">Seed", ">Elapsed", ">Minutes to train", ">Quality", ""});
  for (const AttemptRow& one : record.attempts) {
    const std::string elapsed =
        one.finished_ms ? format_duration((*one.finished_ms - one.started_ms) / 1e3) : "-";
    table.add_row({trial_name(one), one.state, std::to_string(one.seed), elapsed,
                   cell(one.minutes, 4), cell(one.quality, 5), one.reason});
  }
  return table;
}

/// Across nodes and devices, gauges are averaged and counters' growth is summed.
std::map<std::string, std::optional<double>> figures_of(const AttemptRow& attempt) {
  std::map<std::string, std::vector<double>> values;
  for (const TelemetryRow& row : attempt.telemetry) {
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
  Strings headings = {"Trial"};
  std::map<std::string, Strings> rows;
  for (size_t i = 0; i < count; ++i) {
    const AttemptRow& attempt = record.attempts[record.attempts.size() - count + i];
    headings.push_back('>' + trial_name(attempt));
    for (const auto& [name, value] : figures_of(attempt)) {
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
  Table table({"Run", "Preset", "System", "State", ">Trials", ">Mean minutes", "Tags", "Caveats"});
  for (const RunRow& run : runs) {
    table.add_row({run.id, run.preset, run.system, run.state,
                   fmt::format("{}/{}", run.trials_succeeded, run.trials_planned),
                   cell(run.mean_minutes, 4), join(run.tags, ", "), join(run.caveats, ", ")});
  }
  return table.render();
}

std::string run_details_text(const RunRecord& record, const Path& directory) {
  Strings parts;
  for (const Table& table : {overview(record, directory), trials(record), figures(record)}) {
    if (!table.empty()) parts.push_back(table.render());
  }
  return join(parts, "\n");
}

}  // namespace mlbench
