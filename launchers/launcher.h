#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace mlbench {

struct SlurmSettings {
  std::string account;
  std::string partition;
  std::string qos;
  std::string mpi = "pmix";
  bool exclusive = false;
  std::string reservation;
  std::string constraint;
  std::string nodelist;
  std::string exclude;
  std::string cpu_bind;
  std::string gpu_bind;
  bool request_gpus = true;
  bool request_tasks = true;    ///< A batch script's steps choose their own numbers of tasks.
  bool outlives_nodes = false;  ///< The job goes on when one of its nodes fails.
  Strings directives;           ///< The text of `#SBATCH` lines.
  Strings sbatch_options;
  Strings srun_options;  ///< For the steps that run on every rank.
};

/// Where a job runs and what it needs.
struct LaunchSettings {
  std::string launcher;  ///< "local" or "slurm"
  int nodes = 1;
  int ranks_per_node = 1;
  int gpus_per_node = 0;
  std::optional<int> cpus_per_rank;
  std::optional<int64_t> time_limit_minutes;  ///< 0 is no limit; nothing leaves it to the site.
  SlurmSettings slurm;
  Strings step_nodes;  ///< For a step on only some of the job's nodes, which `nodes` then counts.

  int ranks() const { return nodes * ranks_per_node; }
};

/// Ids are reused, so it takes more than the id to name a job.
struct JobHandle {
  std::string cluster;  ///< Or the host, for a local job.
  std::string id;
  int64_t stamp = 0;  ///< When the launcher says it began, in the launcher's own unit.
  std::string name;
};

struct JobRequest {
  std::string name;
  Path script;
  Path output;  ///< Appended to, so that a requeue keeps what came before.
  Path folder;
  Environment environment;
  bool held = false;             ///< Only Slurm can hold a job.
  std::vector<JobHandle> after;  ///< Jobs that must end first. A local job waits for them itself.
};

enum class JobPhase {
  kUnknown,  ///< The launcher could not be asked. That says nothing about the job.
  kQueued,
  kRunning,
  kCancelled,
  kEnded,
  kForgotten,  ///< The launcher has no record of the job.
};

struct JobReport {
  JobPhase phase = JobPhase::kUnknown;
  std::string detail;  ///< Why it waits, how it ended, or why that is unknown.
};

enum class Spread { kEveryRank, kOncePerNode };

/// Starts, polls and cancels jobs, and spells the command line of a step inside one.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Throws InputError if the job was refused, and Error if its fate is uncertain.
  virtual JobHandle start(const LaunchSettings& settings, const JobRequest& request) = 0;
  /// The job of a request whose start() never returned, if there is one. Throws Error if the
  /// launcher cannot be asked.
  virtual std::optional<JobHandle> find(const std::string& name, const Path& folder) = 0;
  /// One report for each job, from one query.
  virtual std::vector<JobReport> poll(const std::vector<JobHandle>& jobs) = 0;
  virtual void release(const JobHandle& job) = 0;
  virtual void cancel(const JobHandle& job) = 0;

  /// A step that runs once per node shares the job's resources with the others.
  virtual Strings step_command(const LaunchSettings& settings, Spread spread,
                               const Strings& argv) const = 0;
  /// Comment lines for the job script that say what start() asks for.
  virtual Strings script_directives(const LaunchSettings& settings) const = 0;
  /// The nodes of the job that we are running in.
  virtual std::string allocated_nodes() const = 0;
  /// Whether that job is being ended or requeued, which its steps may feel before we are told.
  virtual bool allocation_is_ending() const = 0;
};

std::unique_ptr<Launcher> make_launcher(const std::string& name);

/// Drops what an enclosing Slurm job or MPI step has set. Inherited, those variables would bind and
/// size the new job's steps like the old one's.
Environment without_job_variables(Environment environment);

}  // namespace mlbench
