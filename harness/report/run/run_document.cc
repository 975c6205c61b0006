#include <fmt/core.h>

#include <algorithm>

#include "harness/analysis/diagnosis.h"
#include "harness/analysis/wording.h"
#include "harness/report/run/sections.h"
#include "harness/report/runtime_report.h"
#include "harness/report/suite_report.h"
#include "support/clock.h"
#include "support/units.h"

namespace mlbench::report {
namespace {

using analysis::Finding;
using analysis::Run;
using analysis::Trial;

std::string subtitle_of(const Run& run) {
  const RunRow& row = run.row;
  Strings parts = {row.id};
  if (!row.swept.empty()) parts.push_back(row.swept);
  if (row.nodes > 0) {
    parts.push_back(count_of(row.nodes, "node") +
                    (row.gpus > 0 ? ", " + count_of(row.gpus, "GPU") : ""));
  }
  if (row.submitted_ms != 0) {  // A folder of logs has none.
    parts.push_back(fmt::format("{} {} by {}", run.imported ? "imported" : "submitted",
                                format_time(row.submitted_ms, "%Y-%m-%d %H:%M %Z"), row.user));
  }
  if (!row.tags.empty()) parts.push_back("tagged " + join(row.tags, ", "));
  return join(parts, " · ");
}

std::string state_phrase(const Run& run) {
  const char* verb = run.in_progress() ? "is " : run.row.state == state::kFailed ? "" : "was ";
  return verb + run.row.state;
}

std::vector<KeyFigure> key_figures(const Run& run) {
  std::vector<KeyFigure> figures;
  const std::string note = run.set.rule ? score_note(run.set) : "";
  if (const auto score = run.set.score_minutes()) {
    figures.push_back(
        {"Score", minutes_text(*score), note.empty() ? "unverified" : "unverified; " + note});
  } else if (const auto seconds = mean_of(run, &Trial::seconds_to_train)) {
    figures.push_back(
        {"Time to train", minutes_text(*seconds / 60), note.empty() ? "mean" : "mean; " + note});
  } else if (const auto elapsed = mean_of(run, &Trial::elapsed_seconds)) {
    figures.push_back({"Elapsed", format_duration(*elapsed), "mean of a trial"});
  }
  if (const auto rate = mean_of(run, &Trial::throughput)) {
    figures.push_back(
        {"Throughput", analysis::figure(*rate), run.progress_unit() + "/s while training"});
  }
  if (const auto joules = mean_of(run, &Trial::energy_joules)) {
    figures.push_back(
        {"Energy", analysis::quantity(*joules, "J"), "mean of a trial; " + run.energy_scope});
  }
  figures.push_back({"Trials", fmt::format("{} of {}", run.successes(), run.row.trials_planned),
                     run.row.state == state::kSucceeded
                         ? "succeeded"
                         : "succeeded; the run " + state_phrase(run)});
  return figures;
}

/// How often each device's gauges were read in a trial. Xid errors come even from a silent GPU.
std::vector<int64_t> sample_counts(const std::vector<analysis::Device>& devices, size_t period) {
  std::vector<int64_t> counts;
  for (const analysis::Device& device : devices) {
    int64_t& count = counts.emplace_back(0);
    for (const auto& [series, periods] : device.readings) {
      if (series != "gpu_last_xid") count = std::max(count, periods[period].all.count);
    }
  }
  return counts;
}

int64_t highest(const std::vector<int64_t>& counts) {
  return counts.empty() ? 0 : std::ranges::max(counts);
}

/// Of `due` devices, those that are missing or have under half as many samples as another.
void add_silent(const Run& run, const std::vector<analysis::Device>& devices, int64_t due,
                const char* noun, Strings& spots) {
  constexpr int64_t kFewestToTell = 10;
  std::vector<int> trials;
  int64_t most_silent = 0;
  for (size_t period = 0; period < run.trials.size(); ++period) {
    const std::vector<int64_t> counts = sample_counts(devices, period);
    const int64_t best = highest(counts);
    const int64_t chances = std::max(best, highest(sample_counts(run.hardware.nodes, period)));
    const int64_t heard =
        std::ranges::count_if(counts, [&](int64_t count) { return 2 * count > best; });
    if (chances < kFewestToTell || heard >= due) continue;
    trials.push_back(run.trials[period].index());
    most_silent = std::max(most_silent, due - heard);
  }
  if (trials.empty()) return;
  spots.push_back(fmt::format("{} without samples for most of {}", count_of(most_silent, noun),
                              analysis::trial_names(trials)));
}

/// Silence means health only for what was looked at.
std::string blind_spots(const Run& run) {
  Strings spots;
  if (run.hardware.nodes.empty()) {
    spots.emplace_back("the hardware, as there is no telemetry");
  } else if (run.row.gpus > 0 && run.hardware.gpus.empty()) {
    spots.emplace_back("the GPUs, as none was sampled");
  } else if (const int64_t missing = run.row.nodes - std::ssize(run.hardware.nodes); missing > 0) {
    spots.push_back(count_of(missing, "node") + " without samples");
  } else {
    add_silent(run, run.hardware.nodes, run.row.nodes, "node", spots);
    add_silent(run, run.hardware.gpus, run.row.gpus, "GPU", spots);
  }
  const auto some_gpu_gave = [&](const char* series) {
    return std::ranges::any_of(run.hardware.gpus, [&](const analysis::Device& gpu) {
      return gpu.over_trials(series).count > 0;
    });
  };
  if (some_gpu_gave("gpu_sm_clock_hertz") && !some_gpu_gave("gpu_throttle_thermal")) {
    spots.emplace_back("throttling, which was not sampled");
  }
  if (run.successes() < 2)
    spots.emplace_back("differences between trials, which takes two that succeeded");
  const bool ranks_logged = std::ranges::any_of(
      run.trials, [](const Trial& trial) { return !trial.timeline.ranks.empty(); });
  if (run.row.ranks > 1 && !ranks_logged)
    spots.emplace_back("single ranks, whose times the workload does not log");
  return spots.empty() ? "" : "Not examined: " + join(spots, "; ") + '.';
}

Section findings_section(const DiagnosedRun& diagnosed) {
  const Run& run = diagnosed.run;
  Section section{.title = "Findings", .findings = diagnosed.findings};
  const bool told = std::ranges::any_of(
      run.trials, [](const Trial& trial) { return trial.row.state == state::kFailed; });
  if (!run.row.reason.empty() && !(told && run.row.state == state::kFailed)) {
    section.paragraphs.push_back(fmt::format("The run {}: {}", state_phrase(run), run.row.reason));
  }
  if (run.trials.empty()) {
    section.paragraphs.emplace_back("No trial has begun.");
    return section;
  }
  if (section.findings.empty())
    section.paragraphs.emplace_back(
        run.in_progress() ? "None so far." : "None. Nothing that was measured points to a fault.");
  for (const std::string& warning : run.set.warnings)
    section.notes.push_back("Of the logs: " + warning);
  if (const std::string spots = blind_spots(run); !spots.empty()) section.notes.push_back(spots);
  return section;
}

Section checks_section(const Run& run) {
  Section section{.title = "Checks"};
  const std::string text = run.state ? run_checks_text(*run.state) : "";
  for (const std::string_view line : split(trim(text), '\n')) section.lines.emplace_back(line);
  section.lines.erase(section.lines.begin());  // Its own title.
  return section;
}

Section facts_section(const char* title, const analysis::Facts& facts) {
  Section section{.title = title, .grid = {.headings = {"", ""}}};
  for (const auto& [name, value] : facts) section.grid.rows.push_back({name, value});
  return section;
}

Section provenance_section(const Run& run) {
  const auto moment = [](std::optional<int64_t> ms) { return ms ? format_time(*ms) : ""; };
  Section jobs{.title = "Jobs", .grid = {.headings = {"Job", "Began", "Ended", "Nodes"}}};
  for (const JobRow& job : run.jobs) {
    jobs.grid.rows.push_back({run.row.launcher + ' ' + job.launcher_id, moment(job.started_ms),
                              moment(job.finished_ms), job.nodes});
  }
  jobs.grid.tidy();
  Section configuration = facts_section("Configuration", run.provenance.configuration);
  configuration.fold = Section::Fold::kClosed;
  configuration.gist = count_of(std::ssize(configuration.grid.rows), "setting");
  return {.title = "Provenance",
          .parts = {facts_section("Hardware", run.provenance.hardware),
                    facts_section("Software", run.provenance.software), jobs, configuration}};
}

}  // namespace

bool DiagnosedRun::singles_out(int trial) const {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.trials.size() < run.trials.size() &&
           std::ranges::count(finding.trials, trial) > 0;
  });
}

bool DiagnosedRun::flags(const analysis::Place& place) const {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return std::ranges::any_of(finding.places, [&](const analysis::Place& named) {
      return named.node == place.node && (place.gpu.empty() || named.gpu == place.gpu);
    });
  });
}

DiagnosedRun diagnosed(Run run) {
  std::vector<Finding> findings = analysis::diagnose(run);
  return {std::move(run), std::move(findings)};
}

Document run_document(const DiagnosedRun& diagnosed, size_t runs_in_file) {
  const Run& run = diagnosed.run;
  const std::string preset = run.row.preset.empty() ? "" : " (" + run.row.preset + ')';
  return {.title = (run.row.benchmark.empty() ? run.row.id : run.row.benchmark) + preset +
                   (run.row.system.empty() ? "" : " on " + run.row.system),
          .subtitle = subtitle_of(run),
          .caveats = run.row.caveats,
          .figures = key_figures(run),
          .sections = {findings_section(diagnosed), checks_section(run), trials_section(diagnosed),
                       training_section(diagnosed), gpus_section(diagnosed, runs_in_file),
                       nodes_section(diagnosed), metrics_section(run), provenance_section(run)}};
}

}  // namespace mlbench::report
