#include <fmt/core.h>

#include <algorithm>

#include "harness/analysis/fault.h"
#include "harness/analysis/statistics.h"
#include "harness/analysis/wording.h"
#include "support/units.h"

namespace mlbench::analysis {
namespace {

using enum FaultKind::Effect;
using mllog::RankTime;

constexpr FaultKind kStraggler{
    "straggler", kSlowness, "held the others up",
    "If the same rank is slow on other nodes, it has more than its share of the work. If not, look "
    "at its GPU, its CPU binding and what else runs on its node."};
constexpr FaultKind kInputStall{
    "input_stall", kSlowness, "waited for input",
    "The data does not arrive fast enough. Give the readers more threads. If the data comes from "
    "files, stage them on local disks with data.stage_to."};

/// Waiting for input is a stall if it takes at least this fraction of a step.
constexpr double kStall = 0.15;

/// Returns a rank's GPU, or null if the rank logged no UUID or the GPU was not sampled.
const Device* gpu_of(const RankTime& rank, const Hardware& hardware) {
  if (rank.gpu_uuid.empty()) return nullptr;
  const auto gpu = std::ranges::find_if(hardware.gpus, [&](const Device& one) {
    return one.place.node == rank.node && one.fact("uuid") == rank.gpu_uuid;
  });
  return gpu != hardware.gpus.end() ? &*gpu : nullptr;
}

Fault fault_of(const FaultKind& kind, const RankTime& rank, const Trial& trial,
               const Hardware& hardware) {
  const Device* gpu = gpu_of(rank, hardware);
  const Place place = gpu != nullptr ? gpu->place : Place{rank.node};
  const std::string where = place.node.empty() ? "" : " (" + place.in_words() + ')';
  return {.kind = &kind,
          .place = place,
          .trial = trial.index(),
          .subject = fmt::format("rank {}{}", rank.rank, where),
          .noun = "rank"};
}

void add_stragglers(const Trial& trial, const Hardware& hardware, Faults& faults) {
  // The outlier thresholds are high, because sharded models load their ranks unevenly by design.
  constexpr PeerMargin kSlow{.floor = 0.15, .floor_among_few = 0.3};
  constexpr double kLeastShareOfStep = 0.1;
  const std::vector<RankTime>& ranks = trial.timeline.ranks;
  const std::optional<double> step_ms = trial.metric("step_ms");
  Values times;
  for (const RankTime& rank : ranks) times.push_back(rank.compute_ms);
  for (const Outlier& slow : find_outliers(times, kSlow)) {
    const double own_ms = times[slow.index];
    // Skip a rank whose compute time exceeds the mean time of a whole step, because it must have
    // been measured in a few unusual steps. Also skip a rank whose delay is only a small part of a
    // step.
    if (step_ms && (own_ms > 1.1 * *step_ms || own_ms - slow.usual < kLeastShareOfStep * *step_ms))
      continue;
    Fault& fault = faults.emplace_back(fault_of(kStraggler, ranks[slow.index], trial, hardware));
    fault.size = slow.excess;
    fault.predicate =
        fmt::format("took {} longer per step than the other ranks during", percent(slow.excess));
    fault.evidence = {
        fmt::format("Its own work took {} per step, against a median of {} for the other ranks. "
                    "All ranks wait for the slowest.",
                    quantity(own_ms, "ms"), quantity(slow.usual, "ms"))};
    if (const auto imbalance = trial.metric("expert_rank_imbalance"); imbalance > 1) {
      fault.evidence.push_back(fmt::format(
          "The busiest rank's experts had {} more tokens than the mean. That is not the cause, "
          "because these times leave out the experts.",
          percent(*imbalance - 1)));
    }
  }
}

/// Returns a GPU's mean utilisation. If `gpu` is null, it uses the least busy GPU that did any
/// work.
std::optional<double> utilization(const Device* gpu, size_t period, const Hardware& hardware) {
  constexpr const char* kSeries = "gpu_utilization_ratio";
  if (gpu != nullptr) return gpu->during(period, kSeries).all.mean();
  std::optional<double> least;
  for (const Device& one : hardware.gpus) {
    const std::optional<double> busy = one.during(period, kSeries).all.mean();
    if (busy > 0 && (!least || busy < least)) least = busy;
  }
  return least;
}

/// Adds an input stall to `faults` if the evidence supports it. The host runs ahead of its GPU, so
/// the host's wait for input matters only if the GPU was idle. With several GPUs, idle time may not
/// show, because a GPU that waits in NCCL for a starved peer looks busy.
void add_if_stalled(Fault fault, double wait_ms, double step_ms, std::optional<double> busy,
                    size_t period, const Run& run, const Hardware& hardware, Faults& faults) {
  constexpr double kUnconfirmedStall = 0.3;
  constexpr double kStallBehindNccl = 0.4;
  constexpr double kTellingIowait = 0.02;
  fault.size = wait_ms / step_ms;
  if (busy && 1 - *busy < kStall) {
    if (run.gpus() <= 1 || fault.size < kStallBehindNccl) return;
    busy.reset();
  }
  if (!busy && run.gpus() > 0 && fault.size < kUnconfirmedStall) return;
  fault.predicate = fmt::format("waited for input for {} of each step during", percent(fault.size));
  fault.evidence = {fmt::format(
      "It waited {} in a step of {}{}.", quantity(wait_ms, "ms"), quantity(step_ms, "ms"),
      busy ? fmt::format(", and the GPU was idle for {} of the time", percent(1 - *busy)) : "")};
  if (const auto rate = run.trials[period].metric("read_bytes_per_second")) {
    fault.evidence.push_back(
        fmt::format("The storage delivered {}/s to all ranks together.", format_bytes(*rate)));
  }
  for (const Device& node : hardware.nodes) {
    const double iowait = node.during(period, "cpu_iowait_ratio").all.mean().value_or(0);
    if (node.place.node != fault.place.node || iowait < kTellingIowait) continue;
    fault.evidence.push_back(fmt::format("The CPUs of {} waited for I/O for {} of the time.",
                                         node.place.node, percent(iowait)));
  }
  faults.push_back(std::move(fault));
}

void add_input_stalls(size_t period, const Run& run, const Hardware& hardware, Faults& faults) {
  const Trial& trial = run.trials[period];
  const double logged_step_ms = trial.metric("step_ms").value_or(0);
  for (const RankTime& rank : trial.timeline.ranks) {
    const double step_ms =
        logged_step_ms > 0 ? logged_step_ms : rank.compute_ms + rank.input_wait_ms;
    if (step_ms <= 0 || rank.input_wait_ms < kStall * step_ms) continue;
    add_if_stalled(fault_of(kInputStall, rank, trial, hardware), rank.input_wait_ms, step_ms,
                   utilization(gpu_of(rank, hardware), period, hardware), period, run, hardware,
                   faults);
  }
  const double wait_ms = trial.metric("input_wait_ms").value_or(0);
  if (trial.timeline.ranks.empty() && logged_step_ms > 0 && wait_ms >= kStall * logged_step_ms) {
    add_if_stalled({.kind = &kInputStall, .trial = trial.index(), .subject = "training"}, wait_ms,
                   logged_step_ms, utilization(nullptr, period, hardware), period, run, hardware,
                   faults);
  }
}

}  // namespace

void add_rank_faults(const Run& run, const Hardware& hardware, Faults& faults) {
  for (size_t period = 0; period < run.trials.size(); ++period) {
    add_stragglers(run.trials[period], hardware, faults);
    add_input_stalls(period, run, hardware, faults);
  }
}

}  // namespace mlbench::analysis
