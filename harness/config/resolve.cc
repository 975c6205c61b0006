#include "harness/config/resolve.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/config/combinations.h"
#include "harness/config/document.h"
#include "harness/config/recorded_references.h"
#include "harness/config/references.h"
#include "harness/config/schema.h"
#include "harness/config/script_layers.h"
#include "launchers/container.h"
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

/// Also gives the settings that the selection itself makes.
Settings merge_layers(const Document& system, const Document& benchmark, const Selection& selection,
                      Settings& assigned) {
  Settings weaker = defaults();
  weaker.overlay(system.settings);
  weaker.overlay(benchmark.settings);

  assigned = selection.overrides;
  for (const Assignment& assignment : selection.assignments) {
    assigned.overlay(parse_assignment(assignment.text, {assignment.option}, weaker));
  }
  Settings stronger;
  if (system.blocks.contains(benchmark.name)) stronger = system.blocks.at(benchmark.name);
  stronger.overlay(assigned);

  // The preset lies between the two, but either may choose it.
  Settings choosing = weaker;
  choosing.overlay(stronger);
  for (const auto& [name, preset] : benchmark.blocks) check_params_are_declared(preset, benchmark);
  weaker.overlay(chosen_preset(benchmark, choosing));
  weaker.overlay(stronger);
  check_params_are_declared(weaker, benchmark);
  return weaker;
}

/// As a plain variable it would give the trials another seed than the one on record.
void take_seed_variable(Configuration& configuration, const Settings& assigned) {
  const std::string key = "env.SEED";
  Settings& settings = configuration.settings;
  const std::string text = settings.text(key);
  if (settings.find(key) == nullptr || text == "${trial.seed}") return;
  if (!parse_integer(text)) {
    configuration.notices.push_back(key + " is no number, so the recorded seed is not the trials'");
    return;
  }
  if (!settings.find("seed") || (assigned.find(key) && !assigned.find("seed"))) {
    settings.set("seed", {{text}, false, settings.find(key)->origin});
  } else if (settings.text("seed") != text) {
    configuration.notices.push_back(
        fmt::format("seed={} overrides {}", settings.text("seed"), key));
  }
  settings.erase(key);
}

/// In minutes, at a rate that a shared file system gives each of many nodes.
int64_t estimate_stage_time(const Settings& settings) {
  constexpr double kBytesAMinute = 100e6 * 60;
  double bytes = 0;
  const auto add = [&](const Path& file) {
    std::error_code no_file;
    const uintmax_t size = fs::file_size(file, no_file);
    if (!no_file) bytes += static_cast<double>(size);
  };
  for (const std::string& key : data_keys()) {
    add(settings.text(key));
    std::error_code error;
    for (fs::recursive_directory_iterator file(
             settings.text(key), fs::directory_options::follow_directory_symlink, error);
         !error && file != end(file); file.increment(error)) {
      add(*file);
    }
  }
  return static_cast<int64_t>(std::ceil(bytes / kBytesAMinute));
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
  unless_set("seed", kRandomOrigin, [] { return std::random_device()() % 2'000'000'000; });
  if (!settings.text("container.image").empty()) {
    unless_set("container.runtime", "default", [&] { return local ? "apptainer" : "pyxis"; });
  }
  if (const Path script = settings.text("batch_script"); !script.empty()) {
    unless_set("workdir", "the batch_script's folder",
               [&] { return script.parent_path().string(); });
  }
  if (!local && !settings.text("data.stage_to").empty() && !settings.text("trial_time").empty()) {
    unless_set("data.stage_time", "the data's size", [&] { return estimate_stage_time(settings); });
  }
  unless_set("workdir", "the current folder", [] { return fs::current_path().string(); });
}

/// Anchors the relative path with which an item starts at the file that names it. A program is
/// sought there first, and otherwise left to the working directory or the PATH.
void anchor(Settings& settings, const std::string& key, size_t item) {
  Setting setting = *settings.find(key);
  Settings probe = settings;
  const std::string probe_key = key + '[' + std::to_string(item) + ']';
  probe.set(probe_key, {{setting.items[item]}, false, setting.origin});
  const Strings expanded = expand(probe, probe_key, placeholder_variables()).items;
  const std::string start = expanded.empty() ? "" : expanded[0];
  if (start.empty() || start.starts_with('/') || start.starts_with("${run.dir}")) return;
  if (start.starts_with("~/")) {
    fail_at(setting.origin, fmt::format("'{}' starts with '~', which only a shell expands", key));
  }

  const ValueType type = find_key(key)->type;
  const Path file = setting.origin.in_file() ? setting.origin.source : "";
  const Path folder = (fs::current_path() / file.parent_path() / "").lexically_normal();
  if (type == ValueType::kMounts && start.starts_with(':')) return;  // Its source is unset.
  if (type == ValueType::kImage && is_registry_image(start)) return;
  if (type == ValueType::kCommand &&
      (start.find('/') == start.npos || !fs::exists(folder / start))) {
    return;
  }
  std::string& path = setting.items[item];
  path = escape_references(folder.string()) + path.substr(path.starts_with("./") ? 2 : 0);
  settings.set(key, setting);
}

void anchor_paths(Settings& settings) {
  using enum ValueType;
  const Settings written = settings;
  const bool in_container = !written.text("container.image").empty();
  // A path that starts with a reference is absolute once the path that it refers to is.
  for (const bool by_reference : {false, true}) {
    for (const auto& [key, setting] : written.all()) {
      const ValueType type = find_key(key)->type;
      const bool names_path = type == kPath || type == kImage || type == kMounts ||
                              (type == kCommand && !(in_container && key == "command"));
      if (!names_path) continue;
      written.text(key);  // Reports a bad reference under the key's own name.
      for (size_t i = 0; i < setting.items.size() && (i == 0 || type == kMounts); ++i) {
        if (setting.items[i].starts_with("${") == by_reference) anchor(settings, key, i);
      }
    }
  }
}

/// Checks each value, and replaces references by their text wherever that is known now.
Settings freeze(const Settings& written) {
  // Staged data has one path for the preflight and another for the trials.
  TrialVariables late = placeholder_variables();
  if (!written.text("data.stage_to").empty()) {
    for (const std::string& key : data_keys()) late[key] = "";
  }
  Settings frozen;
  for (auto [key, setting] : written.all()) {
    const Expansion expansion = expand(written, key, placeholder_variables());
    const std::string text = join(expansion.items, ",");
    const std::string expected = unmet_expectation(*find_key(key), text);
    if (!expected.empty()) {
      fail_at(setting.origin, fmt::format("'{}' takes {}, not '{}'", key, expected, text));
    }
    if (!expand(written, key, late).uses_variables) {
      setting.is_list |= expansion.items.size() > 1;
      setting.items.clear();
      for (const std::string& item : expansion.items)
        setting.items.push_back(escape_references(item));
    }
    frozen.set(key, setting);
  }
  return frozen;
}

}  // namespace

Configuration resolve(const Selection& selection, const SearchPath& search) {
  const Document benchmark = load_document("benchmark", selection.benchmark, search);
  const Document system = load_document("system", selection.system, search);
  Settings assigned;
  Configuration configuration{benchmark.name, system.name,
                              merge_layers(system, benchmark, selection, assigned)};
  Settings& settings = configuration.settings;
  anchor_paths(settings);
  apply_script_layers(configuration, assigned);
  check_required_keys(configuration);
  take_seed_variable(configuration, assigned);
  add_derived_defaults(settings);
  anchor_paths(settings);  // Those that a script has set.
  settings = freeze(settings);
  check_combinations(configuration);
  add_recorded_references(configuration, search);
  return configuration;
}

}  // namespace mlbench
