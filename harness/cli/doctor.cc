#include "harness/site/doctor.h"

#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/selection.h"
#include "harness/config/installation.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct DoctorOptions : CommonOptions {
  std::string system;
  Strings assignments;
  bool on_nodes = false;
};

int doctor_command(const DoctorOptions& options) {
  const Selection selection =
      selection_of(installed_data() / "configs/benchmarks/common/probe.yaml", options.system,
                   options.assignments);
  Configuration configuration = resolve(selection, SearchPath::standard());
  for (const std::string& notice : configuration.notices) warn(notice);
  const Plan plan = make_plan(std::move(configuration), {});

  const site::Diagnoses diagnoses =
      site::diagnose(plan, options.results_folder(), options.on_nodes);
  fmt::print("{}",
             (options.json ? site::diagnoses_json : site::diagnoses_text)(plan.system, diagnoses));
  const auto has_failed = [](const site::Diagnosis& one) {
    return one.health == site::Health::kFailed;
  };
  return std::any_of(diagnoses.begin(), diagnoses.end(), has_failed) ? 1 : 0;
}

}  // namespace

void add_doctor(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "doctor", "Check that a system can run benchmarks, and say how to mend it",
      {"mlbench doctor", "mlbench doctor --system cluster --set nodes=2 --on-nodes"});
  DoctorOptions& options = bind_action(command, doctor_command);
  command.add_option("--system NAME|FILE", options.system, "Else $MLBENCH_SYSTEM, else local");
  command.add_option("--set KEY=VALUE", options.assignments, "Override one of its keys");
  command.add_flag("--on-nodes", options.on_nodes,
                   "Allocate its nodes briefly, to try MPI, NCCL and the results folder there");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
