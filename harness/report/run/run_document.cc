#include <fmt/core.h>

#include <algorithm>

#include "harness/analysis/published.h"
#include "harness/analysis/wording.h"
#include "harness/report/run/sections.h"
#include "harness/report/suite_report.h"
#include "support/clock.h"
#include "support/units.h"

namespace mlbench::report {
namespace {

std::string subtitle_of(const Run& run, const RunRow& row) {
  const Plan& plan = run.plan;
  Strings parts = {run.id()};
  if (!plan.swept.empty()) parts.push_back(join(plan.swept, " "));
  if (run.is_foreign() && !row.submitter.empty()) parts.push_back(row.submitter);
  if (row.nodes > 0) {
    const std::string gpus = row.accelerator.empty()
                                 ? count_of(row.gpus, "GPU")
                                 : fmt::format("{} × {}", row.gpus, row.accelerator);
    parts.push_back(count_of(row.nodes, "node") + (row.gpus > 0 ? ", " + gpus : ""));
  }
  if (run.has_records()) {
    parts.push_back(fmt::format("{} {} by {}", run.is_foreign() ? "imported" : "submitted",
                                format_time(plan.submitted_ms, "%Y-%m-%d %H:%M %Z"), plan.user));
  }
  if (!plan.tags.empty()) parts.push_back("tagged " + join(plan.tags, ", "));
  return join(parts, " · ");
}

std::string state_phrase(const Run& run) {
  const char* verb = !run.over() ? "is " : run.state() == RunState::kFailed ? "" : "was ";
  return verb + name_of(run.state());
}

std::vector<KeyFigure> key_figures(const Run& run, const RunDigest& digest) {
  std::vector<KeyFigure> figures;
  const std::string note = run.rule ? score_note(run) : "";
  if (const auto projected = mean_metric(run, "projected_train_seconds")) {
    figures.push_back(
        {"Projected time to train", minutes_text(*projected / 60), "not a measurement"});
  } else if (const auto score = score_minutes(run)) {
    figures.push_back(
        {"Score", minutes_text(*score), note.empty() ? "unverified" : "unverified; " + note});
  } else if (const auto seconds = mean_of(run, &Trial::seconds_to_train)) {
    figures.push_back(
        {"Time to train", minutes_text(*seconds / 60), note.empty() ? "mean" : "mean; " + note});
  } else if (const auto elapsed = mean_of(run, &Trial::elapsed_seconds)) {
    figures.push_back({"Elapsed", format_duration(*elapsed), "mean per trial"});
  }
  if (const auto rate = mean_of(run, &Trial::throughput)) {
    figures.push_back(
        {"Throughput", analysis::figure(*rate), run.throughput_unit() + " while training"});
  }
  if (const auto rate = analysis::token_rate_of(digest)) {
    const int gpus = rate->gpus;
    figures.push_back(
        {"Tokens/s", analysis::figure(rate->tokens_per_second),
         gpus > 1 ? analysis::figure(rate->tokens_per_second / gpus) + " per GPU" : ""});
    if (rate->mfu) {
      figures.push_back(
          {"MFU", analysis::percent(*rate->mfu),
           fmt::format("of the dense bf16 peak; {:.0f} TFLOP/s per GPU", *rate->tflops_per_gpu)});
    }
  } else if (const auto logged = mean_metric(run, "tokens_per_second")) {
    figures.push_back({"Tokens/s", analysis::figure(*logged)});
    if (const auto mfu = mean_metric(run, "mfu")) {
      figures.push_back(
          {"MFU", analysis::percent(*mfu), "of the dense peak in the run's precision"});
    }
  }
  if (const auto joules = mean_of(run, &Trial::energy_joules)) {
    figures.push_back({"Energy", analysis::quantity(*joules, "J"),
                       fmt::format("mean per trial; {}", description_of(run.energy_cover()))});
  }
  figures.push_back(
      {"Trials", fmt::format("{} of {}", run.trials_succeeded(), run.trials_planned()),
       run.state() == RunState::kSucceeded ? "succeeded"
                                           : "succeeded; the run " + state_phrase(run)});
  return figures;
}

/// Counts each device's telemetry samples in a trial. The series gpu_last_xid does not count,
/// because it has readings even while a GPU does not answer.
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

/// Adds a note to `spots` if telemetry is missing for some devices in a trial. A device counts as
/// missing if it has at most half as many samples as the best-sampled device. `due` is the expected
/// number of devices.
void add_silent(const DiagnosedRun& diagnosed, const std::vector<analysis::Device>& devices,
                int64_t due, const char* noun, Strings& spots) {
  constexpr int64_t kFewestToTell = 10;
  const Run& run = diagnosed.run;
  std::vector<int> trials;
  int64_t most_silent = 0;
  for (size_t period = 0; period < run.trials.size(); ++period) {
    const std::vector<int64_t> counts = sample_counts(devices, period);
    const int64_t best = highest(counts);
    const int64_t chances =
        std::max(best, highest(sample_counts(diagnosed.hardware.nodes, period)));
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

/// Lists what could not be examined, so that a report without findings does not suggest that those
/// parts were healthy.
std::string blind_spots(const DiagnosedRun& diagnosed) {
  const Run& run = diagnosed.run;
  Strings spots;
  if (diagnosed.hardware.nodes.empty()) {
    spots.emplace_back("the hardware, as there is no telemetry");
  } else if (run.gpus() > 0 && diagnosed.hardware.gpus.empty()) {
    spots.emplace_back("the GPUs, as none was sampled");
  } else if (const int64_t missing = run.nodes() - std::ssize(diagnosed.hardware.nodes);
             missing > 0) {
    spots.push_back(count_of(missing, "node") + " without samples");
  } else {
    add_silent(diagnosed, diagnosed.hardware.nodes, run.nodes(), "node", spots);
    add_silent(diagnosed, diagnosed.hardware.gpus, run.gpus(), "GPU", spots);
  }
  const auto some_gpu_gave = [&](const char* series) {
    return std::ranges::any_of(diagnosed.hardware.gpus, [&](const analysis::Device& gpu) {
      return gpu.over_trials(series).count > 0;
    });
  };
  if (some_gpu_gave("gpu_sm_clock_hertz") && !some_gpu_gave("gpu_throttle_thermal")) {
    spots.emplace_back("throttling, which was not sampled");
  }
  if (run.trials_succeeded() < 2)
    spots.emplace_back("differences between trials, as fewer than two succeeded");
  const bool ranks_logged = std::ranges::any_of(
      run.trials, [](const Trial& trial) { return !trial.timeline.ranks.empty(); });
  if (run.ranks() > 1 && !ranks_logged)
    spots.emplace_back("individual ranks, whose times the workload does not log");
  return spots.empty() ? "" : "Not examined: " + join(spots, "; ") + '.';
}

Section findings_section(const DiagnosedRun& diagnosed) {
  const Run& run = diagnosed.run;
  Section section{.title = "Findings", .findings = diagnosed.findings};
  const bool told = run.trials_in(TrialState::kFailed) > 0;
  if (!run.verdict().reason.empty() && !(told && run.state() == RunState::kFailed)) {
    section.paragraphs.push_back(
        fmt::format("The run {}: {}", state_phrase(run), run.verdict().reason));
  }
  if (run.trials.empty()) {
    section.paragraphs.emplace_back("No trial has begun.");
    return section;
  }
  if (section.findings.empty())
    section.paragraphs.emplace_back(
        run.over() ? "None. Nothing that was measured points to a fault." : "None so far.");
  for (const std::string& warning : run.warnings)
    section.notes.push_back("Warning about the logs: " + warning);
  if (const std::string spots = blind_spots(diagnosed); !spots.empty())
    section.notes.push_back(spots);
  return section;
}

Section facts_section(const char* title, const analysis::Facts& facts) {
  Section section{.title = title, .grid = {.headings = {"", ""}}};
  for (const auto& [name, value] : facts) section.grid.rows.push_back({name, value});
  return section;
}

Section provenance_section(const DiagnosedRun& diagnosed) {
  const Run& run = diagnosed.run;
  const auto moment = [](std::optional<int64_t> ms) { return ms ? format_time(*ms) : ""; };
  Section jobs{.title = "Jobs", .grid = {.headings = {"Job", "Began", "Ended", "Nodes"}}};
  for (const Job& job : run.jobs) {
    jobs.grid.rows.push_back({run.plan.launch.launcher + ' ' + job.launcher_id(),
                              moment(job.started_ms()), moment(job.finished_ms()), job.nodes()});
  }
  jobs.grid.tidy();
  Section configuration = facts_section("Configuration", diagnosed.provenance.configuration);
  configuration.fold = Section::Fold::kClosed;
  configuration.html_only = true;
  configuration.gist = count_of(std::ssize(configuration.grid.rows), "setting");
  return {.title = "Provenance",
          .parts = {facts_section("Hardware", diagnosed.provenance.hardware),
                    facts_section("Software", diagnosed.provenance.software), jobs, configuration}};
}

}  // namespace

Document run_document(const DiagnosedRun& diagnosed, size_t runs_in_file) {
  const Run& run = diagnosed.run;
  const std::string preset = run.plan.preset.empty() ? "" : " (" + run.plan.preset + ')';
  return {
      .title = (run.plan.benchmark.empty() ? run.id() : run.plan.benchmark) + preset +
               (run.plan.system.empty() ? "" : " on " + run.plan.system),
      .subtitle = subtitle_of(run, diagnosed.digest.run),
      .caveats = run.caveats,
      .figures = key_figures(run, diagnosed.digest),
      .sections = {findings_section(diagnosed),
                   run.has_records() ? checks_section(SuiteSummary(std::vector{&run})) : Section(),
                   trials_section(diagnosed), training_section(diagnosed),
                   gpus_section(diagnosed, runs_in_file), nodes_section(diagnosed),
                   metrics_section(diagnosed), provenance_section(diagnosed)}};
}

}  // namespace mlbench::report
