#include "harness/config/vendor_variables.h"

#include "harness/config/schema.h"
#include "launchers/slurm_time.h"

namespace mlbench {
namespace {

constexpr VendorVariable kVariables[] = {{"CONT", "container.image"},
                                         {"DATADIR", "data.dir"},
                                         {"MODEL", "data.model"},
                                         {"NEXP", "trials"},
                                         {"IDLE_TIME", "idle_time"},
                                         {"MLPERF_SUBMITTER", "mlperf.submitter"},
                                         {"MLPERF_SYSTEM_NAME", "mlperf.system_name"},
                                         {"SLURM_MPI_TYPE", "slurm.mpi"},
                                         {"DGXNNODES", "nodes", true},
                                         {"DGXNGPU", "gpus_per_node", true},
                                         {"WALLTIME", "slurm.time", true},
                                         {"WALLTIME_RUNANDTIME", "trial_time", true}};

}  // namespace

std::span<const VendorVariable> vendor_variables() { return kVariables; }

Environment vendor_environment(const Settings& settings) {
  Environment environment;
  for (const VendorVariable& variable : kVariables) {
    std::string value = settings.text(variable.key);
    const std::optional<int64_t> seconds = parse_slurm_time(value);
    if (seconds && find_key(variable.key)->type == ValueType::kTime) {
      value = std::to_string((*seconds + 59) / 60);
    }
    if (!value.empty()) environment[variable.name] = value;
  }
  return environment;
}

}  // namespace mlbench
