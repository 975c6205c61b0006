#include <fmt/core.h>

#include <map>

#include "harness/analysis/fault.h"
#include "harness/analysis/statistics.h"
#include "harness/analysis/wording.h"

namespace mlbench::analysis {
namespace {

using enum FaultKind::Effect;

constexpr FaultKind kThermal{
    "thermal_throttling", kSlowness, "were thermally throttled",
    "Check the node's fans or coolant, its inlet temperature and the seat of the heat sink."};
constexpr FaultKind kHardwareSlowdown{
    "hardware_slowdown", kSlowness, "were slowed by their hardware",
    "Check the node's power supplies and the GPU's power cables, and read the BMC's event log."};
constexpr FaultKind kPowerLimit{
    "power_limit", kSlowness, "had their power limit lowered",
    "Unless that is meant, restore it with nvidia-smi --power-limit, or in the BMC."};
constexpr FaultKind kClockSetting{
    "clock_setting", kSlowness, "had their clocks set low",
    "Unless that is meant, undo it with nvidia-smi --reset-gpu-clocks and "
    "--reset-applications-clocks."};
constexpr FaultKind kOtherProcess{
    "other_process", kSlowness, "were shared with other processes",
    "nvidia-smi on the node names the process, if it is still there. Ask for whole nodes with "
    "slurm.exclusive."};
constexpr FaultKind kSlowGpu{
    "slow_gpu", kSlowness, "ran at lower clocks than the rest",
    "Every step waits for the slowest GPU. Test this one alone, or leave its node out."};

constexpr const char* kClock = "gpu_sm_clock_hertz";

/// One GPU during one trial.
struct Scene {
  const Device& gpu;
  size_t period;
  int trial;
  std::optional<double> usual_hertz;  ///< The median of its model's busy clocks in this trial.
  size_t peers;

  const Readings& of(std::string_view series) const { return gpu.during(period, series); }

  Fault fault(const FaultKind& kind, double size, std::string predicate, Strings evidence) const {
    std::erase(evidence, "");
    return {&kind, gpu.place, trial, size, std::move(predicate), std::move(evidence)};
  }
};

std::string megahertz(double hertz) { return quantity(std::round(hertz / 1e6), "MHz"); }

/// The share of the samples in which a flag was up, unless it was a mere blip.
double share_flagged(const Tally& flag) {
  constexpr double kLeastShare = 0.02;
  constexpr double kLeastSamples = 2;
  const double share = flag.mean().value_or(0);
  return share >= kLeastShare && flag.sum >= kLeastSamples ? share : 0;
}

std::string clock_evidence(const Scene& scene) {
  const Tally& clock = scene.of(kClock).loaded;
  if (clock.count == 0) return "";
  std::string text = fmt::format("Under load the GPU's clock averaged {} and was {} at its lowest",
                                 megahertz(*clock.mean()), megahertz(clock.minimum));
  if (scene.peers > 2) {
    text += fmt::format("; the median GPU averaged {}", megahertz(*scene.usual_hertz));
  } else if (const auto most = parse_number(scene.gpu.fact("max_sm_clock_hertz"))) {
    text += fmt::format("; it can reach {}", megahertz(*most));
  }
  return text + '.';
}

std::string heat_evidence(const Scene& scene) {
  const Tally& die = scene.of("gpu_temperature_celsius").all;
  const Tally& memory = scene.of("gpu_memory_temperature_celsius").all;
  if (die.count == 0) return "";
  std::string text = fmt::format("The GPU reached {:.0f} °C", die.maximum);
  if (memory.count > 0) text += fmt::format(", and its memory {:.0f} °C", memory.maximum);
  return text + '.';
}

void add_throttling(const Scene& scene, Faults& faults) {
  const auto share = [&](const char* flag) { return share_flagged(scene.of(flag).all); };
  const double heat = share("gpu_throttle_thermal");
  const double brake = share("gpu_throttle_power_brake");
  const double hardware = share("gpu_throttle_hardware");
  if (heat > 0) {
    faults.push_back(scene.fault(kThermal, heat,
                                 fmt::format("was thermally throttled for {} of", percent(heat)),
                                 {heat_evidence(scene), clock_evidence(scene)}));
  }
  // The hardware's slowdown is also how it answers heat.
  if (brake > 0 || (hardware > 0 && heat == 0)) {
    const double held = brake > 0 ? brake : hardware;
    faults.push_back(
        scene.fault(kHardwareSlowdown, held,
                    fmt::format("was slowed by {} for {} of",
                                brake > 0 ? "the power brake" : "its hardware", percent(held)),
                    {clock_evidence(scene)}));
  }
}

void add_power_limit(const Scene& scene, Faults& faults) {
  constexpr double kSlack = 0.98;
  const Tally& limit = scene.of("gpu_power_limit_watts").all;
  const auto usual = parse_number(scene.gpu.fact("default_power_limit_watts"));
  if (!usual || limit.count == 0 || *limit.mean() >= kSlack * *usual) return;
  std::string capped;
  if (const auto share = scene.of("gpu_throttle_power_cap").all.mean()) {
    capped = *share > 0 ? fmt::format("The limit held its clocks down for {} of the time.",
                                      percent(*share))
                        : "The limit never held its clocks down.";
  }
  faults.push_back(
      scene.fault(kPowerLimit, 1 - *limit.mean() / *usual,
                  fmt::format("had its power limit lowered from {:.0f} W to {:.0f} W during",
                              *usual, limit.minimum),
                  {capped, clock_evidence(scene)}));
}

/// Benchmarkers often lock clocks near the top on purpose, which is no fault.
void add_clock_setting(const Scene& scene, Faults& faults) {
  constexpr double kLeastShortfall = 0.15;
  const double held = share_flagged(scene.of("gpu_throttle_clock_setting").loaded);
  const auto most = parse_number(scene.gpu.fact("max_sm_clock_hertz"));
  const auto clock = scene.of(kClock).loaded.mean();
  if (held < 0.5 || !most || !clock || *clock > (1 - kLeastShortfall) * *most) return;
  faults.push_back(
      scene.fault(kClockSetting, 1 - *clock / *most,
                  fmt::format("was held at {} of its {} by a clock setting during",
                              megahertz(scene.of(kClock).loaded.minimum), megahertz(*most)),
                  {clock_evidence(scene)}));
}

void add_other_process(const Scene& scene, Faults& faults) {
  const Tally& others = scene.of("gpu_other_processes").all;
  if (share_flagged(others) == 0) return;
  // With several processes at times, the mean says only how long they were there at least.
  const double share = *others.mean() / others.maximum;
  const Tally& memory = scene.of("gpu_memory_used_bytes").all;
  faults.push_back(scene.fault(
      kOtherProcess, share,
      others.maximum > 1
          ? fmt::format("was shared with up to {:.0f} other processes during", others.maximum)
          : fmt::format("was shared with another process for {} of", percent(share)),
      {fmt::format("The driver listed a compute process that is not the job's{}.",
                   memory.count > 0 ? ", and up to " + quantity(memory.maximum, "B") +
                                          " of the GPU's memory were in use"
                                    : "")}));
}

/// GPUs of one model during one trial.
void examine(const std::vector<const Device*>& gpus, size_t period, int trial, Faults& faults) {
  // Under a power cap, good chips of one model differ by several per cent.
  constexpr OutlierRule kSlow{OutlierRule::Side::kLow, 0.10, 0.15};
  constexpr int64_t kLeastBusySamples = 10;
  std::vector<const Device*> busy;
  Values clocks;
  for (const Device* gpu : gpus) {
    const Tally& clock = gpu->during(period, kClock).loaded;
    if (clock.count < kLeastBusySamples) continue;
    busy.push_back(gpu);
    clocks.push_back(*clock.mean());
  }
  std::map<const Device*, double> shortfalls;
  for (const Outlier& slow : find_outliers(clocks, kSlow))
    shortfalls[busy[slow.index]] = slow.excess;
  const auto usual = clocks.empty() ? std::nullopt : std::optional(median_of(clocks));

  for (const Device* gpu : gpus) {
    const Scene scene{*gpu, period, trial, usual, clocks.size()};
    const size_t before = faults.size();
    add_throttling(scene, faults);
    add_power_limit(scene, faults);
    add_clock_setting(scene, faults);
    if (faults.size() == before && shortfalls.contains(gpu)) {
      faults.push_back(scene.fault(
          kSlowGpu, shortfalls[gpu],
          fmt::format("ran at clocks {} below the other GPUs' during", percent(shortfalls[gpu])),
          {clock_evidence(scene), heat_evidence(scene)}));
    }
    add_other_process(scene, faults);
  }
}

}  // namespace

void add_gpu_faults(const Run& run, Faults& faults) {
  for (const auto& [model, gpus] : run.hardware.gpus_by_model()) {
    for (size_t period = 0; period < run.trials.size(); ++period) {
      examine(gpus, period, run.trials[period].index(), faults);
    }
  }
}

}  // namespace mlbench::analysis
