#include <fmt/core.h>

#include <algorithm>

#include "harness/analysis/fault.h"
#include "harness/analysis/statistics.h"
#include "harness/analysis/wording.h"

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
    "The data do not come fast enough. Stage them on local disks with data.stage_to, or give the "
    "readers more threads."};

/// The share of a step from which waiting for input is a stall.
constexpr double kStall = 0.15;

/// Null unless the rank has said which it is, and it was sampled.
const Device* gpu_of(const RankTime& rank, const Run& run) {
  if (rank.gpu_uuid.empty()) return nullptr;
  const auto gpu = std::ranges::find_if(run.hardware.gpus, [&](const Device& one) {
    return one.place.node == rank.node && one.fact("uuid") == rank.gpu_uuid;
  });
  return gpu != run.hardware.gpus.end() ? &*gpu : nullptr;
}

Fault fault_of(const FaultKind& kind, const RankTime& rank, const Trial& trial, const Run& run) {
  const Device* gpu = gpu_of(rank, run);
  const Place place = gpu != nullptr ? gpu->place : Place{rank.node};
  const std::string where = place.node.empty() ? "" : " (" + place.name() + ')';
  return {.kind = &kind,
          .place = place,
          .trial = trial.index(),
          .subject = fmt::format("rank {}{}", rank.rank, where),
          .noun = "rank"};
}

void add_stragglers(const Trial& trial, const Run& run, Faults& faults) {
  // Sharded models load their ranks unevenly by design.
  constexpr OutlierRule kSlow{.floor = 0.15, .floor_among_few = 0.3};
  constexpr double kLeastShareOfStep = 0.1;
  const std::vector<RankTime>& ranks = trial.timeline.ranks;
  const std::optional<double> step_ms = trial.metric("step_ms");
  Values times;
  for (const RankTime& rank : ranks) times.push_back(rank.compute_ms);
  for (const Outlier& slow : find_outliers(times, kSlow)) {
    const double own_ms = times[slow.index];
    // A rank's time may come from a few steps. One that would not fit the mean step is a hiccup.
    if (step_ms && (own_ms > 1.1 * *step_ms || own_ms - slow.usual < kLeastShareOfStep * *step_ms))
      continue;
    Fault& fault = faults.emplace_back(fault_of(kStraggler, ranks[slow.index], trial, run));
    fault.size = slow.excess;
    fault.predicate =
        fmt::format("took {} longer over a step than the other ranks during", percent(slow.excess));
    fault.evidence = {fmt::format(
        "Its own work took {} a step, against their median of {}. All ranks wait for the slowest.",
        quantity(own_ms, "ms"), quantity(slow.usual, "ms"))};
  }
}

/// That of one GPU, or without one, of the idlest that worked at all.
std::optional<double> utilization(const Device* gpu, size_t period, const Run& run) {
  constexpr const char* kSeries = "gpu_utilization_ratio";
  if (gpu != nullptr) return gpu->during(period, kSeries).all.mean();
  std::optional<double> least;
  for (const Device& one : run.hardware.gpus) {
    const std::optional<double> busy = one.during(period, kSeries).all.mean();
    if (busy > 0 && (!least || busy < least)) least = busy;
  }
  return least;
}

/// A host runs ahead of its GPU, so its wait is a stall only as far as the GPU stood idle.
void add_if_stalled(Fault fault, double wait_ms, double step_ms, std::optional<double> busy,
                    size_t period, const Run& run, Faults& faults) {
  constexpr double kUnconfirmedStall = 0.3;
  constexpr double kTellingIowait = 0.02;
  fault.size = wait_ms / step_ms;
  if (busy ? 1 - *busy < kStall : run.row.gpus > 0 && fault.size < kUnconfirmedStall) return;
  fault.predicate = fmt::format("waited for input for {} of each step during", percent(fault.size));
  fault.evidence = {fmt::format(
      "It waited {} in a step of {}{}.", quantity(wait_ms, "ms"), quantity(step_ms, "ms"),
      busy ? fmt::format(", and the GPU was idle for {} of the time", percent(1 - *busy)) : "")};
  for (const Device& node : run.hardware.nodes) {
    const double iowait = node.during(period, "cpu_iowait_ratio").all.mean().value_or(0);
    if (node.place.node != fault.place.node || iowait < kTellingIowait) continue;
    fault.evidence.push_back(fmt::format("The CPUs of {} waited for I/O for {} of the time.",
                                         node.place.node, percent(iowait)));
  }
  faults.push_back(std::move(fault));
}

void add_input_stalls(size_t period, const Run& run, Faults& faults) {
  const Trial& trial = run.trials[period];
  const double logged_step_ms = trial.metric("step_ms").value_or(0);
  for (const RankTime& rank : trial.timeline.ranks) {
    const double step_ms =
        logged_step_ms > 0 ? logged_step_ms : rank.compute_ms + rank.input_wait_ms;
    if (step_ms <= 0 || rank.input_wait_ms < kStall * step_ms) continue;
    add_if_stalled(fault_of(kInputStall, rank, trial, run), rank.input_wait_ms, step_ms,
                   utilization(gpu_of(rank, run), period, run), period, run, faults);
  }
  const double wait_ms = trial.metric("input_wait_ms").value_or(0);
  if (trial.timeline.ranks.empty() && logged_step_ms > 0 && wait_ms >= kStall * logged_step_ms) {
    add_if_stalled({.kind = &kInputStall, .trial = trial.index(), .subject = "training"}, wait_ms,
                   logged_step_ms, utilization(nullptr, period, run), period, run, faults);
  }
}

}  // namespace

void add_rank_faults(const Run& run, Faults& faults) {
  for (size_t period = 0; period < run.trials.size(); ++period) {
    add_stragglers(run.trials[period], run, faults);
    add_input_stalls(period, run, faults);
  }
}

}  // namespace mlbench::analysis
