#include "launchers/slurm.h"

#include <algorithm>

#include "launchers/slurm_client.h"
#include "launchers/slurm_options.h"
#include "support/error.h"

namespace mlbench {
namespace {

void check_configuration_exists() {
  // Slurm's programs would wait a minute for the file to appear.
  if (const auto file = environment_variable("SLURM_CONF"); file && !fs::exists(*file)) {
    throw InputError("SLURM_CONF names {}, which does not exist", *file);
  }
}

std::unique_ptr<SlurmClient> connect() {
  check_configuration_exists();
  return adapter_obstacle().empty() ? make_adapter_client() : make_command_client();
}

/// Empty if libslurm can submit the job.
std::string reason_for_sbatch(const SlurmSettings& slurm, const Environment& environment) {
  if (!slurm.sbatch_options.empty()) return "slurm.sbatch_options needs it";
  if (!slurm.directives.empty() || !slurm.request_tasks) return "the batch script needs it";
  for (const auto& [name, value] : environment) {
    if (name.starts_with("SBATCH_")) return "libslurm would ignore " + name;
  }
  return adapter_obstacle();
}

const SlurmJob* find_record(const std::vector<SlurmJob>& records, const JobHandle& job) {
  const auto found = std::find_if(records.rbegin(), records.rend(), [&](const SlurmJob& record) {
    // A requeue resets the submit time; the name then tells our job from a later one with its id.
    return record.id == job.id && (record.submit_time == job.stamp ||
                                   (record.submit_time > job.stamp && record.name == job.name));
  });
  return found != records.rend() ? &*found : nullptr;
}

JobReport report_of(const SlurmJob& record) {
  const JobPhase phase = phase_of_slurm_state(record.state);
  if (phase == JobPhase::kQueued) return {phase, record.reason};
  return {phase, phase == JobPhase::kRunning ? "" : "Slurm ended the job as " + record.state};
}

std::vector<JobReport> report_on(const std::vector<JobHandle>& jobs) {
  Strings ids;
  for (const JobHandle& job : jobs) ids.push_back(job.id);
  const SlurmListing listing = connect()->list(ids);
  Strings purged;
  for (const JobHandle& job : jobs) {
    if (job.cluster == listing.cluster && !find_record(listing.jobs, job)) purged.push_back(job.id);
  }
  const auto accounted = purged.empty() ? std::vector<SlurmJob>() : accounted_jobs(purged);

  std::vector<JobReport> reports;
  for (const JobHandle& job : jobs) {
    JobReport report{JobPhase::kForgotten, "Slurm has no record of the job"};
    if (job.cluster != listing.cluster) {
      report = {JobPhase::kUnknown, fmt::format("it belongs to the cluster {}", job.cluster)};
    } else if (const SlurmJob* record = find_record(listing.jobs, job)) {
      report = report_of(*record);
    } else if (const SlurmJob* account = find_record(accounted, job)) {
      // Accounting can show a job as running for ever, when the controller has long lost it.
      const JobReport last = report_of(*account);
      if (last.phase == JobPhase::kEnded || last.phase == JobPhase::kCancelled) report = last;
    }
    reports.push_back(report);
  }
  return reports;
}

class SlurmLauncher : public Launcher {
 public:
  JobHandle start(const LaunchSettings& settings, const JobRequest& request) override {
    check_configuration_exists();
    const std::string reason = reason_for_sbatch(settings.slurm, request.environment);
    if (reason.empty()) return make_adapter_client()->submit(settings, request);
    if (std::exchange(told_, reason) != reason) {
      fmt::print(stderr, "Submitting with sbatch: {}.\n", reason);
    }
    return make_command_client()->submit(settings, request);
  }

  std::optional<JobHandle> find(const std::string& name, const Path& folder) override {
    const SlurmListing listing = connect()->list({});
    for (const SlurmJob& job : listing.jobs) {
      std::error_code gone;
      if (job.name == name && fs::equivalent(job.folder, folder, gone)) {
        return JobHandle{listing.cluster, job.id, job.submit_time, name};
      }
    }
    return std::nullopt;
  }

  std::vector<JobReport> poll(const std::vector<JobHandle>& jobs) override {
    try {
      return report_on(jobs);
    } catch (const Error& error) {
      return {jobs.size(), {JobPhase::kUnknown, error.what()}};
    }
  }

  void release(const JobHandle& job) override {
    if (phase_before("release", job) == JobPhase::kQueued) connect()->release(job.id);
  }

  void cancel(const JobHandle& job) override {
    const JobPhase phase = phase_before("cancel", job);
    if (phase == JobPhase::kQueued || phase == JobPhase::kRunning) connect()->cancel(job.id);
  }

  Strings step_command(const LaunchSettings& settings, Spread spread,
                       const Strings& argv) const override {
    const SlurmSettings& slurm = settings.slurm;
    const bool every_rank = spread == Spread::kEveryRank;
    const int tasks_per_node = every_rank ? settings.ranks_per_node : 1;
    Strings command = {"srun",
                       "--overlap",
                       "--mpi=" + (every_rank ? slurm.mpi : "none"),
                       fmt::format("--nodes={}", settings.nodes),
                       fmt::format("--ntasks={}", settings.nodes * tasks_per_node),
                       fmt::format("--ntasks-per-node={}", tasks_per_node)};
    // A job's --export, often a site's default, would also keep our variables from its steps.
    command.emplace_back("--export=ALL");
    if (!settings.step_nodes.empty()) {
      command.push_back("--nodelist=" + join(settings.step_nodes, ","));
    }
    if (every_rank) {
      command.emplace_back("--kill-on-bad-exit=1");
      // Since 22.05 a step does not inherit this from its job.
      if (settings.cpus_per_rank) {
        command.push_back(fmt::format("--cpus-per-task={}", *settings.cpus_per_rank));
      }
      if (!slurm.cpu_bind.empty()) command.push_back("--cpu-bind=" + slurm.cpu_bind);
      if (!slurm.gpu_bind.empty()) command.push_back("--gpu-bind=" + slurm.gpu_bind);
      append(command, slurm.srun_options);
    } else {
      append(command, {"--kill-on-bad-exit=0", "--wait=0"});
    }
    append(command, argv);
    return command;
  }

  Strings script_directives(const LaunchSettings& settings) const override {
    Strings lines = settings.slurm.directives;
    for (const std::string& option : resource_options(settings)) {
      lines.push_back(shell_quote(option));
    }
    if (const Strings& more = settings.slurm.sbatch_options; !more.empty()) {
      lines.push_back(shell_join(more));
    }
    for (std::string& line : lines) line = "#SBATCH " + replace_all(line, "\n", " ");
    return lines;
  }

  std::string allocated_nodes() const override {
    return environment_variable("SLURM_JOB_NODELIST").value_or(node_name());
  }

  bool allocation_is_ending() const override {
    const std::optional<std::string> id = environment_variable("SLURM_JOB_ID");
    try {
      const auto jobs = id ? connect()->list({*id}).jobs : std::vector<SlurmJob>();
      return !jobs.empty() && jobs.front().state != "RUNNING";
    } catch (const Error&) {
      return false;
    }
  }

 private:
  /// The id alone might by now be somebody else's job.
  JobPhase phase_before(std::string_view action, const JobHandle& job) {
    const JobReport report = poll({job}).front();
    if (report.phase == JobPhase::kUnknown) throw Error("cannot {}: {}", action, report.detail);
    return report.phase;
  }

  static inline std::string told_;
};

}  // namespace

JobPhase phase_of_slurm_state(std::string_view state) {
  if (state == "CANCELLED") return JobPhase::kCancelled;
  const Strings queued = {"PENDING",     "REQUEUED",     "REQUEUE_HOLD",
                          "REQUEUE_FED", "SPECIAL_EXIT", "RESV_DEL_HOLD"};
  if (contains(queued, state)) return JobPhase::kQueued;
  const Strings ended = {"COMPLETED", "FAILED",    "TIMEOUT",  "NODE_FAIL",
                         "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY"};
  return contains(ended, state) ? JobPhase::kEnded : JobPhase::kRunning;
}

std::unique_ptr<Launcher> make_slurm_launcher() { return std::make_unique<SlurmLauncher>(); }

}  // namespace mlbench
