#include "harness/config/combinations.h"

#include "harness/config/schema.h"
#include "launchers/container.h"
#include "launchers/slurm_options.h"
#include "support/error.h"

namespace mlbench {
namespace {

void refuse_if_set(const Settings& settings, const char* key, std::string_view why) {
  if (settings.text(key).empty()) return;
  fail_at(settings.find(key)->origin, fmt::format("'{}' {}", key, why));
}

void check_local(const Settings& settings) {
  if (settings.integer("nodes") != 1) {
    fail_at(settings.find("nodes")->origin,
            "the local launcher has one node; set ranks_per_node, or use a system with "
            "'launcher: slurm'");
  }
  refuse_if_set(settings, "batch_script", "needs a system with 'launcher: slurm'");
  if (!settings.text("container.image").empty() && settings.text("container.runtime") == "pyxis") {
    refuse_if_set(settings, "container.runtime", "is pyxis, a plugin of Slurm; use apptainer here");
  }
}

void check_sbatch_words(const Settings& settings, const char* key, const Strings& words) {
  const std::string option = unsupported_option(words);
  if (option.empty()) return;
  refuse_if_set(settings, key, "has " + option + ", but a run is one job that mlbench follows");
}

void check_mounts(const Settings& settings, const char* key) {
  for (const std::string& mount : settings.list(key)) {
    if (parse_mount(mount)) continue;
    refuse_if_set(settings, key, fmt::format("takes SOURCE:/TARGET[:ro], not '{}'", mount));
  }
}

}  // namespace

void check_required_keys(const Configuration& configuration) {
  const Settings& settings = configuration.settings;
  Strings missing;
  for (const std::string& key : settings.list("requires")) {
    if (find_key(key) == nullptr) {
      refuse_if_set(settings, "requires",
                    fmt::format("has the unknown key '{}'{}", key, did_you_mean(key, key_names())));
    }
    if (settings.text(key).empty()) missing.push_back(key);
  }
  if (missing.empty()) return;
  throw InputError(
      "{0} needs {1}. Use --set, or add to the file of the system {2}:\n"
      "  benchmarks:\n    {0}:\n      {3}: ...",
      configuration.benchmark, join(missing, ", "), configuration.system,
      join(missing, ": ...\n      "));
}

void check_combinations(const Configuration& configuration) {
  const Settings& settings = configuration.settings;
  const std::string& name = configuration.benchmark;
  // The name becomes part of a folder's.
  if (name.empty() || name.starts_with('.') || name.find_first_of("/\n") != std::string::npos) {
    throw InputError("'{}' cannot name a benchmark: it must be usable as a file name", name);
  }
  if (!settings.text("batch_script").empty()) {
    for (const char* key : {"hooks.before_trial", "hooks.after_trial"}) {
      refuse_if_set(settings, key, "cannot run between the trials of a batch_script");
    }
    if (settings.text("scope") != "job") {
      refuse_if_set(settings, "scope",
                    "must be job with a batch_script, which starts its own steps");
    }
  } else if (settings.text("command").empty()) {
    throw InputError("the benchmark {} has no 'command'", name);
  }
  if (settings.text("launcher") == "local") check_local(settings);
  check_sbatch_words(settings, "slurm.sbatch_options", settings.list("slurm.sbatch_options"));
  check_sbatch_words(settings, "slurm.directives",
                     directive_words(settings.list("slurm.directives")));
  check_mounts(settings, "container.mounts");
  check_mounts(settings, "container.extra_mounts");
}

}  // namespace mlbench
