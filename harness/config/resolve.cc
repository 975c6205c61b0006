#include "harness/config/resolve.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/config/document.h"
#include "harness/config/references.h"
#include "harness/config/schema.h"
#include "support/error.h"
#include "telemetry/source.h"

namespace mlbench {
namespace {

Settings defaults() {
  Settings settings;
  for (const KeySpec& spec : schema()) {
    if (spec.fallback.empty()) continue;
    settings.set(std::string(spec.key), {{std::string(spec.fallback)}, false, {"default"}});
  }
  return settings;
}

const Settings& chosen_preset(const Document& benchmark, const Settings& settings) {
  static const Settings kNone;
  const std::string name = settings.text("preset");
  if (name.empty()) return kNone;
  if (benchmark.blocks.contains(name)) return benchmark.blocks.at(name);
  Strings known;
  for (const auto& [preset, block] : benchmark.blocks) known.push_back(preset);
  fail_at(settings.find("preset")->origin,
          fmt::format("{} has no preset '{}'{}\nIts presets: {}", benchmark.name, name,
                      did_you_mean(name, known), known.empty() ? "none" : join(known, ", ")));
}

void check_params_are_declared(const Settings& settings, const Document& benchmark) {
  const Strings declared = benchmark.settings.keys_in("params");
  for (const std::string& key : settings.keys_in("params")) {
    if (contains(declared, key)) continue;
    fail_at(settings.find(key)->origin, fmt::format("{} does not declare '{}'{}", benchmark.name,
                                                    key, did_you_mean(key, declared)));
  }
}

Settings merge_layers(const Document& system, const Document& benchmark,
                      const std::vector<Assignment>& assignments) {
  Settings weaker = defaults();
  weaker.overlay(system.settings);
  weaker.overlay(benchmark.settings);

  Settings stronger;
  if (system.blocks.contains(benchmark.name)) stronger = system.blocks.at(benchmark.name);
  for (const Assignment& assignment : assignments) {
    stronger.overlay(parse_assignment(assignment.text, {assignment.option}, weaker));
  }

  // The preset lies between the two, but either may choose it.
  Settings choosing = weaker;
  choosing.overlay(stronger);
  for (const auto& [name, preset] : benchmark.blocks) check_params_are_declared(preset, benchmark);
  weaker.overlay(chosen_preset(benchmark, choosing));
  weaker.overlay(stronger);
  check_params_are_declared(weaker, benchmark);
  return weaker;
}

void add_derived_defaults(Settings& settings) {
  const auto unless_set = [&](const char* key, const char* origin, const auto& derive) {
    if (settings.find(key) != nullptr) return;
    settings.set(key, {{escape_references(fmt::format("{}", derive()))}, false, {origin}});
  };
  const bool local = settings.text("launcher") == "local";
  const telemetry::VisibleGpus gpus = local ? telemetry::detect_gpus() : telemetry::VisibleGpus();
  unless_set("gpus_per_node", local ? "detected" : "default", [&] { return gpus.count; });
  if (gpus.count > 0 && gpus.memory_bytes) {
    unless_set("gpu_memory_gb", "detected",
               [&] { return std::floor(*gpus.memory_bytes / 1e8) / 10; });
  }
  unless_set("ranks_per_node", "one a GPU, at least one",
             [&] { return std::max<int64_t>(settings.integer("gpus_per_node").value_or(0), 1); });
  // Below 2^31 with room for the trials, as many programs keep their seed in an int.
  unless_set("seed", "random", [] { return std::random_device()() % 2'000'000'000; });
  unless_set("workdir", "the current folder", [] { return fs::current_path().string(); });
}

/// Anchors a relative path at the file that names it. A program is sought there first, and
/// otherwise left to the working directory or the PATH.
void anchor_paths(Settings& settings) {
  const Settings written = settings;
  for (auto [key, setting] : written.all()) {
    const ValueType type = find_key(key)->type;
    if (type != ValueType::kPath && type != ValueType::kCommand) continue;
    const Strings expanded = expand(written, key, placeholder_variables()).items;
    if (expanded.empty() || expanded[0].empty() || expanded[0].starts_with('/') ||
        expanded[0].starts_with("${run.dir}")) {
      continue;
    }
    const Path file = setting.origin.in_file() ? setting.origin.source : "";
    const Path folder = (fs::current_path() / file.parent_path() / "").lexically_normal();
    if (expanded[0].starts_with("~/")) {
      fail_at(setting.origin, fmt::format("'{}' starts with '~', which only a shell expands", key));
    }
    if (type == ValueType::kCommand &&
        (expanded[0].find('/') == std::string::npos || !fs::exists(folder / expanded[0]))) {
      continue;
    }
    std::string& path = setting.items[0];
    path = escape_references(folder.string()) + path.substr(path.starts_with("./") ? 2 : 0);
    settings.set(key, setting);
  }
}

/// Checks each value, and replaces references by their text wherever that is known now.
Settings freeze(const Settings& written) {
  Settings frozen;
  for (auto [key, setting] : written.all()) {
    const Expansion expansion = expand(written, key, placeholder_variables());
    const std::string text = join(expansion.items, ",");
    const std::string expected = unmet_expectation(*find_key(key), text);
    if (!expected.empty()) {
      fail_at(setting.origin, fmt::format("'{}' takes {}, not '{}'", key, expected, text));
    }
    if (!expansion.uses_variables) {
      setting.is_list |= expansion.items.size() > 1;
      setting.items.clear();
      for (const std::string& item : expansion.items)
        setting.items.push_back(escape_references(item));
    }
    frozen.set(key, setting);
  }
  return frozen;
}

void check_combinations(const Configuration& configuration) {
  const Settings& settings = configuration.settings;
  const std::string& name = configuration.benchmark;
  // The name becomes part of a folder's.
  if (name.empty() || name.starts_with('.') || name.find_first_of("/\n") != std::string::npos) {
    throw InputError("'{}' cannot name a benchmark: it must be usable as a file name", name);
  }
  if (settings.text("command").empty()) throw InputError("the benchmark {} has no 'command'", name);
  if (settings.text("launcher") == "local" && settings.integer("nodes") != 1) {
    fail_at(settings.find("nodes")->origin,
            "the local launcher has one node; set ranks_per_node, or use a system with "
            "'launcher: slurm'");
  }
}

}  // namespace

Configuration resolve(const Selection& selection, const SearchPath& search) {
  const Document benchmark = load_document("benchmark", selection.benchmark, search);
  const Document system = load_document("system", selection.system, search);
  Settings settings = merge_layers(system, benchmark, selection.assignments);
  add_derived_defaults(settings);
  anchor_paths(settings);
  Configuration configuration{benchmark.name, system.name, freeze(settings)};
  check_combinations(configuration);
  return configuration;
}

}  // namespace mlbench
