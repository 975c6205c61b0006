#include "harness/report/plan_text.h"

#include "harness/config/references.h"
#include "harness/job/submission.h"
#include "harness/report/table.h"
#include "support/json.h"

namespace mlbench {
namespace {

std::string settings_table(const Settings& settings) {
  constexpr size_t kWidestValue = 48;
  Table table({"Key", "Value", "From"});
  std::string long_values;
  for (const auto& [key, setting] : settings.all()) {
    const Strings items = expand(settings, key, placeholder_variables()).items;
    std::string value = setting.is_list ? fmt::format("[{}]", join(items, ", ")) : join(items, ",");
    if (value.size() > kWidestValue) {
      long_values += fmt::format("\n  {}: {}\n", key, printable(std::exchange(value, "(below)")));
    }
    table.add_row({key, value, setting.origin.describe()});
  }
  return table.render("  ") + long_values;
}

Strings first_step(const Plan& plan, const Path& run_directory) {
  const LaunchSettings launch = plan.launch_settings();
  return make_launcher(launch.launcher)
      ->step_command(launch, Spread::kEveryRank, plan.command("command", run_directory, 0).argv);
}

}  // namespace

std::string plan_headline(const Plan& plan) {
  const LaunchSettings launch = plan.launch_settings();
  const std::string preset = plan.settings.text("preset");
  Strings parts = {count_of(plan.trials(), "trial"), count_of(launch.nodes, "node"),
                   count_of(launch.ranks(), "rank")};
  if (launch.gpus_per_node > 0) {
    parts.push_back(count_of(int64_t{launch.nodes} * launch.gpus_per_node, "GPU"));
  }
  return fmt::format("{}{} on {}: {}", plan.benchmark, preset.empty() ? "" : " (" + preset + ")",
                     plan.system, join(parts, ", "));
}

std::string dry_run_text(const Plan& plan, const Path& run_directory,
                         const std::string& preflight) {
  std::string text = fmt::format("{}\n\n{}", plan_headline(plan), settings_table(plan.settings));
  if (!preflight.empty()) text += fmt::format("\nPreflight:\n{}", preflight);
  text += fmt::format("\nTrial 0 runs:\n{}\n", shell_join(first_step(plan, run_directory)));
  return text + fmt::format("\nJob script:\n{}", job_script(plan, run_directory, 0));
}

std::string dry_run_json(const Plan& plan, const Path& run_directory,
                         const std::string& preflight) {
  const Json run = {{"id", nullptr},
                    {"dir", nullptr},
                    {"state", "planned"},
                    {"plan", Json::parse(plan_to_json(plan))},
                    {"preflight", preflight},
                    {"command", first_step(plan, run_directory)},
                    {"script", job_script(plan, run_directory, 0)}};
  return to_indented_text({{"group", nullptr}, {"runs", Json::array({run})}});
}

}  // namespace mlbench
