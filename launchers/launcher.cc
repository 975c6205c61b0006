#include "launchers/launcher.h"

#include <algorithm>

#include "launchers/local.h"
#include "launchers/slurm.h"
#include "support/error.h"

namespace mlbench {

std::unique_ptr<Launcher> make_launcher(const std::string& name) {
  if (name == "local") return make_local_launcher();
  if (name == "slurm") return make_slurm_launcher();
  throw InputError("unknown launcher '{}'", name);
}

Environment without_job_variables(Environment environment) {
  std::erase_if(environment, [](const auto& variable) {
    const auto starts_with_any = [&](std::initializer_list<const char*> prefixes) {
      return std::any_of(prefixes.begin(), prefixes.end(),
                         [&](const char* prefix) { return variable.first.starts_with(prefix); });
    };
    return starts_with_any(
               {"SLURM_", "SLURMD_", "SRUN_CPUS_PER_TASK", "PMI_", "PMIX_", "OMPI_COMM_WORLD_"}) &&
           !starts_with_any({"SLURM_CONF", "SLURM_JWT", "PMIX_MCA_"});
  });
  return environment;
}

}  // namespace mlbench
