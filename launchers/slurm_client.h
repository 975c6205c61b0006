#pragma once

#include "launchers/launcher.h"

namespace mlbench {

/// A job as Slurm lists it.
struct SlurmJob {
  std::string id;
  std::string state;
  std::string reason;
  int64_t submit_time = 0;
  std::string name;
  std::string folder;
};

struct SlurmListing {
  std::string cluster;
  std::vector<SlurmJob> jobs;
};

/// A way to Slurm's controller. Each call throws InputError if Slurm said no, and Error if it did
/// not answer.
class SlurmClient {
 public:
  virtual ~SlurmClient() = default;

  virtual JobHandle submit(const LaunchSettings& settings, const JobRequest& request) = 0;
  /// Those of the jobs that the controller still knows. With no ids, all the caller's jobs.
  virtual SlurmListing list(const Strings& ids) = 0;
  virtual void release(const std::string& id) = 0;
  virtual void cancel(const std::string& id) = 0;
};

/// Through libslurm, in the `mlbench-slurm` adapter.
std::unique_ptr<SlurmClient> make_adapter_client();
/// Why the adapter cannot be used here; empty if it can.
const std::string& adapter_obstacle();

/// Through sbatch, squeue, scontrol and scancel.
std::unique_ptr<SlurmClient> make_command_client();

/// What sacct says of jobs that the controller has purged. Nothing where there is no accounting.
std::vector<SlurmJob> accounted_jobs(const Strings& ids);

}  // namespace mlbench
