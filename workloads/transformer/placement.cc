#include "workloads/transformer/placement.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/error.h"
#include "support/memory.h"
#include "support/units.h"

namespace mlbench::transformer {
namespace {

/// One value of the `sharding` or `recomputation` parameter, and its description. Both lists below
/// are in the order of their enums.
struct Level {
  std::string_view word;
  std::string_view meaning;
};

constexpr std::array kShardings = {
    Level{"state", "the optimiser's state is sharded"},
    Level{"gradients", "the optimiser's state and the gradients are sharded"},
    Level{"weights", "the optimiser's state, the gradients and the weights are sharded"}};
constexpr std::array kRecomputations = {
    Level{"none", "nothing"}, Level{"elementwise", "the norms and SwiGLU"},
    Level{"products", "all but the attention"}, Level{"layers", "everything"}};

/// Converts a parameter's value, such as "gradients", to an enum. Returns nothing for "auto", which
/// leaves the choice to the memory plan.
template <typename Enum>
std::optional<Enum> level_named(std::span<const Level> levels, std::string_view word) {
  const auto found = std::ranges::find(levels, word, &Level::word);
  if (found == levels.end()) return std::nullopt;
  return static_cast<Enum>(found - levels.begin());
}

MemoryLimits limits_for(const Options& options, const Problem& problem, const RankMemory& memory) {
  MemoryLimits limits{
      .device = problem.device,
      .device_bytes = memory.device,
      .host_bytes = memory.host,
      .sharding = level_named<Sharding>(kShardings, options.sharding),
      .recomputation = level_named<Recomputation>(kRecomputations, options.recomputation)};
  if (options.optimizer_state != "auto") limits.state_on_host = options.optimizer_state == "host";
  const int experts = problem.settings.shape.experts;
  if (const int count = options.expert_parallelism; count > 0) {
    if (std::max(experts, 1) % count != 0 || problem.ranks % count != 0) {
      throw InputError("expert_parallelism is {}, but must divide both the {} and the {}", count,
                       count_of(experts, "expert"), count_of(problem.ranks, "rank"));
    }
    limits.expert_ranks = count;
  }
  return limits;
}

const char* unit_of(const Problem& problem) {
  return problem.device == DeviceKind::kCuda ? "GPU" : "rank";
}

std::string recomputation_text(const MemoryPlan& plan, int layers) {
  std::array<int, kRecomputations.size()> counts{};
  for (int layer = 0; layer < layers; ++layer)
    ++counts.at(static_cast<size_t>(plan.recomputation_of(layer, layers)));
  Strings parts;
  for (size_t level = counts.size() - 1; level > 0; --level) {
    if (counts[level] > 0)
      parts.push_back(fmt::format("{} in {}", kRecomputations[level].meaning,
                                  count_of(counts[level], "layer")));
  }
  return "the backward pass recomputes " + (parts.empty() ? "nothing" : join(parts, ", and "));
}

/// The model may take this fraction of a host's free memory.
constexpr double kUsableFraction = 0.9;

int64_t share_of(int64_t free_bytes, int ranks_on_host) {
  return static_cast<int64_t>(kUsableFraction * static_cast<double>(free_bytes) / ranks_on_host);
}

/// An allowance for the host memory that a rank's libraries take before the model is planned.
int64_t taken_at_start(DeviceKind device) {
  return device == DeviceKind::kCuda ? 2'000'000'000 : 50'000'000;
}

/// Says how much host memory a node needs, or returns "" if the model keeps nothing there.
std::string node_memory_text(const Problem& problem, const Footprint& footprint,
                             int ranks_on_host) {
  const bool on_cpus = problem.device == DeviceKind::kCpu;
  const int64_t of_model = footprint.host + (on_cpus ? footprint.on_device() : 0);
  if (of_model == 0) return "";
  const double bytes = ranks_on_host * (static_cast<double>(of_model) / kUsableFraction +
                                        static_cast<double>(taken_at_start(problem.device)));
  return fmt::format("Each node needs {} of host memory, which is slurm.mem={:.0f}G under Slurm.",
                     format_bytes(bytes), std::ceil(bytes / (1 << 30)));
}

/// Suggests what to change so that the model fits in memory.
std::string remedy_for(const Options& options, const Problem& problem, const MemoryLimits& limits,
                       int expert_ranks) {
  // First try smaller expert-parallel groups. They need less memory, because fewer tokens can be
  // routed to one rank's experts.
  MemoryLimits narrower = limits;
  for (int count = expert_ranks - 1; count > 0; --count) {
    if (expert_ranks % count != 0) continue;
    narrower.expert_ranks = count;
    const MemoryPlan plan = plan_memory(problem.settings, problem.ranks, narrower);
    if (limits.admit(footprint_of(problem.settings, plan, problem.ranks, problem.device)))
      return fmt::format("it fits with expert_parallelism={}", count);
  }
  const std::optional<int> needed = ranks_needed(
      problem.settings, limits,
      options.batch_size_per_rank > 0 ? std::nullopt : std::optional(options.batch_size));
  if (needed)
    return fmt::format("it needs {} with that much memory each",
                       count_of(*needed, unit_of(problem)));
  const bool is_overridden = options.sharding != "auto" || options.recomputation != "auto";
  return fmt::format(
      "no number of such {}s is enough, so lower {}sequence_length or micro_batch_size{}{}",
      unit_of(problem), expert_ranks > 1 ? "expert_parallelism, " : "",
      is_overridden ? ", or leave sharding and recomputation at auto" : "",
      problem.device == DeviceKind::kCuda ? "" : ", or choose a system with GPUs");
}

}  // namespace

std::optional<int64_t> host_memory_per_rank(int ranks_on_host) {
  const std::optional<int64_t> bytes = usable_memory_bytes();
  return bytes ? std::optional(share_of(*bytes, ranks_on_host)) : std::nullopt;
}

RankMemory expected_memory(const Options& options) {
  const int ranks = options.ranks_per_node;
  const std::optional<int64_t> mebibytes = parse_slurm_memory(options.node_memory);
  std::optional<int64_t> host;
  if (options.launcher == "local") {
    host = host_memory_per_rank(ranks);
  } else if (!mebibytes && !options.node_memory.empty()) {
    throw InputError("node_memory must be a size such as 64G, not '{}'", options.node_memory);
  } else if (const int64_t size = mebibytes.value_or(0); size > 0) {
    const int64_t taken =
        ranks * taken_at_start(options.uses_gpus() ? DeviceKind::kCuda : DeviceKind::kCpu);
    const int64_t bytes = std::min(size, INT64_MAX >> 21) << 20;
    host = share_of(std::max<int64_t>(bytes - taken, 0), ranks);
  }
  if (!options.uses_gpus()) return {.device = host, .ranks_on_host = ranks};
  return {.device = planned_gpu_memory(options, ranks), .host = host, .ranks_on_host = ranks};
}

std::optional<int64_t> planned_gpu_memory(const Options& options, int ranks_on_host) {
  constexpr double kKeptByCuda = 1e9;
  return options.planned_gpu_bytes(ranks_on_host, kKeptByCuda);
}

MemoryPlan place_model(const Options& options, const Problem& problem, const RankMemory& memory) {
  const MemoryLimits limits = limits_for(options, problem, memory);
  const MemoryPlan plan = plan_memory(problem.settings, problem.ranks, limits);
  const Footprint footprint = footprint_of(problem.settings, plan, problem.ranks, problem.device);
  if (limits.admit(footprint)) return plan;

  const bool host_is_short = memory.host && footprint.host > *memory.host &&
                             footprint.on_device() <= memory.device.value_or(INT64_MAX);
  throw InputError(
      "the model does not fit in memory: on {}, each needs at least {}{} and has {}; {}{}",
      count_of(problem.ranks, unit_of(problem)),
      format_bytes(host_is_short ? footprint.host : footprint.on_device()),
      host_is_short ? " of the host's memory" : "",
      format_bytes((host_is_short ? memory.host : memory.device).value_or(0)),
      remedy_for(options, problem, limits, plan.expert_ranks),
      host_is_short || problem.device == DeviceKind::kCpu
          ? ". " + node_memory_text(problem, footprint, memory.ranks_on_host)
          : "");
}

std::string describe(const Problem& problem, const MemoryPlan& plan, const RankMemory& memory) {
  const Footprint footprint = footprint_of(problem.settings, plan, problem.ranks, problem.device);
  std::string text = "Plan: " + recomputation_text(plan, problem.settings.shape.layers);
  if (problem.ranks > 1)
    text += fmt::format("; {}", kShardings.at(static_cast<size_t>(plan.sharding)).meaning);
  if (plan.expert_ranks > 1)
    text += fmt::format("; the experts are spread over {} ranks", plan.expert_ranks);
  text += fmt::format("\nMemory of each {}:\n", unit_of(problem));
  const auto add_row = [&](const char* name, int64_t bytes, std::optional<int64_t> limit = {}) {
    if (bytes == 0) return;
    text += fmt::format("  {:<26}{:>10}{}\n", name, format_bytes(bytes),
                        limit ? " of " + format_bytes(*limit) : "");
  };
  add_row("weights", footprint.weights);
  add_row("gradients", footprint.gradients);
  add_row("optimiser state", footprint.optimizer);
  add_row("activations", footprint.activations);
  add_row("libraries (estimated)", footprint.workspace);
  add_row("total", footprint.on_device(), memory.device);
  add_row("state in the host's memory", footprint.host, memory.host);
  if (problem.device == DeviceKind::kCuda && !memory.device)
    text += "The GPUs' memory size is unknown. Set gpu_memory_gb to see the plan that fits them.\n";
  const bool host_is_known =
      (problem.device == DeviceKind::kCpu ? memory.device : memory.host).has_value();
  if (const std::string need = node_memory_text(problem, footprint, memory.ranks_on_host);
      !host_is_known && !need.empty()) {
    text += need + " Set slurm.mem to have this checked.\n";
  }
  return text;
}

}  // namespace mlbench::transformer
