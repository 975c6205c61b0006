#include "harness/site/examinations.h"
#include "support/json.h"

namespace mlbench::site {
namespace {

Libraries find_libraries() {
  const Answer answer = ask(Strings{program_folder() / "mlbench-probe", "--libraries"});
  const Json found = Json::parse(answer.output, nullptr, false);
  if (!answer.ok || !found.is_object()) return {.problem = "mlbench-probe: " + answer.cause()};
  return {.mpi = found.value("mpi", ""),
          .cuda = found.value("cuda", 0),
          .nccl = found.value("nccl", 0),
          .nccl_built_for = found.value("nccl_built_for", 0)};
}

}  // namespace

Diagnoses diagnose(const Plan& plan, const Path& results, bool on_nodes) {
  const Libraries libraries = find_libraries();
  const Diagnosis slurm = examine_slurm(plan);
  const bool can_run = !uses_slurm(plan) || (on_nodes && slurm.health != Health::kFailed);
  const Diagnosis mpi = examine_mpi(plan, libraries, can_run);
  const Diagnosis driver = examine_driver(plan, libraries);
  const bool can_run_on_gpus =
      can_run && mpi.health == Health::kOk && driver.health != Health::kFailed;
  return {examine_programs(),
          examine_results_folder(plan, results),
          slurm,
          examine_pmix(plan),
          mpi,
          driver,
          examine_nccl(plan, libraries, can_run_on_gpus),
          examine_containers(plan)};
}

}  // namespace mlbench::site
