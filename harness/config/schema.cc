#include "harness/config/schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/config/check_keys.h"
#include "harness/config/telemetry_keys.h"
#include "launchers/slurm_time.h"

namespace mlbench {
namespace {

using enum ValueType;

// The docs describe each of these; a test keeps the two in step.
constexpr KeySpec kKeys[] = {
    {.key = "launcher", .type = kChoice, .fallback = "local", .choices = "local slurm"},
    {"nodes", kInteger, "1", 1, 100'000},
    {"gpus_per_node", kInteger, "", 0, 1024},
    {"gpu_memory_gb", kNumber, "", 0.001, 1e6},
    {"ranks_per_node", kInteger, "", 1, 4096},
    {"cpus_per_rank", kInteger, "", 1, 4096},

    {"slurm.account"},
    {"slurm.partition"},
    {"slurm.qos"},
    {"slurm.mpi", kText, "pmix"},
    {"slurm.exclusive", kBoolean, "false"},
    {"slurm.time", kTime},
    {"slurm.time_margin", kTime, "5"},
    {"slurm.reservation"},
    {"slurm.constraint"},
    {"slurm.nodelist"},
    {"slurm.exclude"},
    {"slurm.cpu_bind"},
    {"slurm.gpu_bind"},
    {"slurm.request_gpus", kBoolean, "true"},
    {"slurm.sbatch_options", kList},
    {"slurm.srun_options", kList},
    {"slurm.directives", kList},

    {"command", kCommand},
    {"preflight", kCommand},
    {"workdir", kPath},
    {"env.*"},
    {"params.*", kAny},
    {"data.train", kPath},
    {"data.eval", kPath},
    {"data.dir", kPath},
    {"data.model", kPath},
    {"data.stage_to", kPath},
    {"data.stage_time", kTime},
    {"pass_env", kList},
    {"requires", kList},
    {"config_script", kPath},
    {"batch_script", kPath},

    {"container.image", kImage},
    {.key = "container.runtime", .type = kChoice, .choices = "pyxis apptainer"},
    {"container.workdir"},
    {"container.mounts", kMounts},
    {"container.extra_mounts", kMounts},
    {"container.scratch", kList},
    {"container.options", kList},
    {"check_paths", kBoolean, "true"},

    {"setup", kList},
    {"hooks.before_job", kCommand},
    {"hooks.before_trial", kCommand},
    {"hooks.after_trial", kCommand},
    {"hooks.after_job", kCommand},
    {"hooks.timeout", kTime, "10"},
    {"caches.drop", kBoolean, "false"},
    {"caches.command", kCommand},

    {"preset"},
    {"trials", kInteger, "1", 1, 10'000},
    {"idle_time", kNumber, "0", 0, 1e6},
    {"trial_time", kTime},
    {"seed", kInteger, "", 0, 4'294'967'295},

    {"mlperf.benchmark"},
    {"mlperf.submitter"},
    {"mlperf.system_name"},
    {.key = "mlperf.division", .type = kChoice, .fallback = "open", .choices = "open closed"},
    {"mlperf.ruleset", kText, "6.0.0"},
    {"mlperf.description", kPath},
};

bool matches(std::string_view pattern, std::string_view key) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == key;
  return key.size() >= pattern.size() && key.starts_with(pattern.substr(0, star)) &&
         key.ends_with(pattern.substr(star + 1));
}

template <typename Number>
std::string unmet_range(const KeySpec& spec, std::optional<Number> value, std::string_view kind) {
  if (value && *value >= spec.minimum && *value <= spec.maximum) return "";
  return fmt::format("{} from {} to {}", kind, spec.minimum, spec.maximum);
}

}  // namespace

std::span<const KeySpec> schema() {
  static const auto kSchema = [] {
    std::vector<KeySpec> all(std::begin(kKeys), std::end(kKeys));
    all.insert(all.end(), telemetry_keys().begin(), telemetry_keys().end());
    all.insert(all.end(), check_keys().begin(), check_keys().end());
    return all;
  }();
  return kSchema;
}

const KeySpec* find_key(std::string_view key) {
  const auto found = std::find_if(schema().begin(), schema().end(),
                                  [&](const KeySpec& spec) { return matches(spec.key, key); });
  return found != schema().end() ? &*found : nullptr;
}

bool is_section(std::string_view key) {
  const std::string prefix = fmt::format("{}.", key);
  return std::any_of(schema().begin(), schema().end(),
                     [&](const KeySpec& spec) { return spec.key.starts_with(prefix); });
}

Strings keys_below_name(std::string_view key) {
  Strings keys;
  for (const KeySpec& spec : schema()) {
    const size_t star = spec.key.find("*.");
    if (star == std::string_view::npos || !matches(spec.key.substr(0, star + 1), key)) continue;
    keys.push_back(fmt::format("{}{}", key, spec.key.substr(star + 1)));
  }
  return keys;
}

const Strings& data_keys() {
  static const Strings kDataKeys = {"data.dir", "data.train", "data.eval", "data.model"};
  return kDataKeys;
}

Strings key_names() {
  Strings names;
  for (const KeySpec& spec : schema()) {
    const std::string_view fixed = spec.key.substr(0, spec.key.find('*'));
    for (size_t dot = 0; (dot = fixed.find('.', dot + 1)) != std::string_view::npos;) {
      names.emplace_back(fixed.substr(0, dot));
    }
    if (fixed == spec.key) names.emplace_back(spec.key);
  }
  return names;
}

std::optional<double> parse_percentage(std::string_view text) {
  if (!text.ends_with('%')) return std::nullopt;
  const std::optional<double> number = parse_number(trim(text.substr(0, text.size() - 1)));
  if (!number || !std::isfinite(*number) || *number < 0) return std::nullopt;
  return *number / 100;
}

std::string unmet_expectation(const KeySpec& spec, std::string_view text) {
  switch (spec.type) {
    case kInteger:
      return unmet_range(spec, parse_integer(text), "a whole number");
    case kNumber:
      return unmet_range(spec, parse_number(text), "a number");
    case kPercentage:
      return parse_percentage(text) ? "" : "a percentage such as 5%";
    case kBoolean:
      return parse_boolean(text) ? "" : "true or false";
    case kTime:
      return parse_slurm_time(text) ? "" : "a time such as 30 (minutes), 1:30:00 or 2-12";
    case kChoice: {
      const auto choices = split(spec.choices, ' ');
      const bool listed = std::find(choices.begin(), choices.end(), text) != choices.end();
      return listed ? "" : replace_all(spec.choices, " ", " or ");
    }
    default:
      return "";
  }
}

}  // namespace mlbench
