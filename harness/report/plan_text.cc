#include "harness/report/plan_text.h"

#include "harness/config/references.h"
#include "harness/job/plan_file.h"
#include "harness/job/staging.h"
#include "harness/job/submission.h"
#include "harness/job/trial_step.h"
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
  if (!plan.settings.text("batch_script").empty()) return batch_script_argv(plan);
  Plan first = with_staged_data(plan);
  if (plan.is_split()) first.step_nodes = {"NODE"};
  if (plan.settings.text("scope") == "pair") first.step_nodes.emplace_back("PEER");
  return trial_step(first, run_directory, 0).argv;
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
  if (plan.is_split()) parts.push_back("on each " + plan.settings.text("scope"));
  append(parts, plan.swept);
  return fmt::format("{}{} on {}: {}", plan.benchmark, preset.empty() ? "" : " (" + preset + ")",
                     plan.system, join(parts, ", "));
}

std::string dry_run_text(const std::vector<DryRun>& runs) {
  Strings parts;
  for (const auto& [plan, directory, preflight] : runs) {
    parts.push_back(fmt::format("{}\n\n{}", plan_headline(plan), settings_table(plan.settings)));
    if (!preflight.empty()) parts.push_back("Preflight:\n" + preflight);
    parts.push_back(fmt::format("Trial 0 runs:\n{}\n", shell_join(first_step(plan, directory))));
    parts.push_back("Job script:\n" + job_script(plan, directory, 0));
  }
  return join(parts, "\n");
}

std::string dry_run_json(const std::vector<DryRun>& runs) {
  Json list = Json::array();
  for (const auto& [plan, directory, preflight] : runs) {
    list.push_back({{"id", nullptr},
                    {"dir", nullptr},
                    {"state", "planned"},
                    {"plan", Json::parse(plan_to_json(plan))},
                    {"preflight", preflight},
                    {"command", first_step(plan, directory)},
                    {"script", job_script(plan, directory, 0)}});
  }
  return to_indented_text({{"group", nullptr}, {"runs", list}});
}

}  // namespace mlbench
