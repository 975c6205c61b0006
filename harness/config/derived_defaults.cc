#include "harness/config/derived_defaults.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/config/references.h"
#include "harness/config/schema.h"
#include "support/files.h"
#include "telemetry/source.h"

namespace mlbench {
namespace {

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

}  // namespace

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

}  // namespace mlbench
