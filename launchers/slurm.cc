#include "launchers/slurm.h"

#include "support/json.h"

namespace mlbench {
namespace {

/// One call of the adapter; slurm_adapter.cc describes the requests and answers.
Json ask_slurm(const std::string& verb, const Json& request,
               const Environment& environment = current_environment()) {
  constexpr Seconds kTimeout(120);
  const Path adapter = program_folder() / "mlbench-slurm";
  if (!fs::exists(adapter)) {
    throw InputError(
        "this mlbench was built without libslurm; install Slurm's headers and rebuild");
  }
  // libslurm would wait a minute for the file to appear.
  if (const auto file = environment_variable("SLURM_CONF"); file && !fs::exists(*file)) {
    throw InputError("SLURM_CONF names {}, which does not exist", *file);
  }
  const Captured answer = capture({.argv = {adapter, verb}, .environment = environment}, kTimeout,
                                  to_one_line(request));
  if (answer.status.ok()) return parse_json(answer.output, "the answer of mlbench-slurm");
  const std::string cause = replace_all(trim(answer.errors), "mlbench-slurm: error: ", "");
  if (answer.status.code == 2) throw InputError("{}", cause);
  throw Error("cannot reach Slurm: {}", cause.empty() ? answer.status.describe() : cause);
}

JobReport find_report(const Json& listing, const JobHandle& job) {
  if (listing.at("cluster") != job.cluster) {
    return {JobPhase::kUnknown, fmt::format("it belongs to the cluster {}", job.cluster)};
  }
  const Json record = listing.at("jobs").value(job.id, Json());
  // A requeue resets the submit time, so only a job that never had one must match it.
  if (record.is_null() ||
      (record.at("submit_time") != job.stamp && job.stamp != 0 && record.at("restarts") == 0)) {
    return {JobPhase::kForgotten, "Slurm has no record of the job"};
  }
  const std::string state = record.at("state");
  const JobPhase phase = phase_of_slurm_state(state);
  if (phase == JobPhase::kQueued) return {phase, record.at("reason")};
  return {phase, phase == JobPhase::kRunning ? "" : "Slurm ended the job as " + state};
}

class SlurmLauncher : public Launcher {
 public:
  JobHandle start(const LaunchSettings& settings, const JobRequest& request) override {
    const Json description = {{"name", request.name},
                              {"script", request.script.string()},
                              {"output", request.output.string()},
                              {"folder", request.folder.string()},
                              {"nodes", settings.nodes},
                              {"ranks_per_node", settings.ranks_per_node},
                              {"gpus_per_node", settings.gpus_per_node},
                              {"cpus_per_rank", settings.cpus_per_rank},
                              {"minutes", settings.time_limit_minutes},
                              {"account", settings.slurm.account},
                              {"partition", settings.slurm.partition},
                              {"qos", settings.slurm.qos},
                              {"exclusive", settings.slurm.exclusive}};
    const Json job = ask_slurm("submit", description, request.environment);
    return {job.at("cluster"), job.at("id"), job.at("submit_time")};
  }

  std::vector<JobReport> poll(const std::vector<JobHandle>& jobs) override {
    Strings ids;
    for (const JobHandle& job : jobs) ids.push_back(job.id);
    std::vector<JobReport> reports;
    try {
      const Json listing = ask_slurm("poll", {{"ids", ids}});
      for (const JobHandle& job : jobs) reports.push_back(find_report(listing, job));
    } catch (const Error& error) {
      reports.assign(jobs.size(), {JobPhase::kUnknown, error.what()});
    }
    return reports;
  }

  void cancel(const JobHandle& job) override {
    // The id alone might by now be somebody else's job.
    const JobReport report = poll({job}).front();
    if (report.phase == JobPhase::kUnknown) throw Error("cannot cancel: {}", report.detail);
    if (report.phase == JobPhase::kQueued || report.phase == JobPhase::kRunning) {
      ask_slurm("cancel", {{"id", job.id}});
    }
  }

  Strings step_command(const LaunchSettings& settings, Spread spread,
                       const Strings& argv) const override {
    const bool every_rank = spread == Spread::kEveryRank;
    const int tasks_per_node = every_rank ? settings.ranks_per_node : 1;
    Strings command = {"srun",
                       "--overlap",
                       "--mpi=" + (every_rank ? settings.slurm.mpi : "none"),
                       fmt::format("--nodes={}", settings.nodes),
                       fmt::format("--ntasks={}", settings.nodes * tasks_per_node),
                       fmt::format("--ntasks-per-node={}", tasks_per_node),
                       every_rank ? "--kill-on-bad-exit=1" : "--kill-on-bad-exit=0"};
    // Since 22.05 a step does not inherit this from its job.
    if (every_rank && settings.cpus_per_rank) {
      command.push_back(fmt::format("--cpus-per-task={}", *settings.cpus_per_rank));
    }
    command.insert(command.end(), argv.begin(), argv.end());
    return command;
  }

  Strings script_directives(const LaunchSettings& settings) const override {
    Strings lines;
    const auto add = [&](std::string_view option, const auto& value) {
      const std::string text = replace_all(fmt::format("{}", value), "\n", " ");
      if (!text.empty()) lines.push_back(fmt::format("#SBATCH --{}={}", option, shell_quote(text)));
    };
    add("nodes", settings.nodes);
    add("ntasks-per-node", settings.ranks_per_node);
    if (settings.cpus_per_rank) add("cpus-per-task", *settings.cpus_per_rank);
    if (settings.gpus_per_node > 0) add("gpus-per-node", settings.gpus_per_node);
    if (settings.time_limit_minutes) add("time", *settings.time_limit_minutes);
    add("account", settings.slurm.account);
    add("partition", settings.slurm.partition);
    add("qos", settings.slurm.qos);
    if (settings.slurm.exclusive) lines.emplace_back("#SBATCH --exclusive");
    return lines;
  }

  std::string allocated_nodes() const override {
    return environment_variable("SLURM_JOB_NODELIST").value_or(node_name());
  }
};

}  // namespace

JobPhase phase_of_slurm_state(std::string_view state) {
  if (state == "CANCELLED") return JobPhase::kCancelled;
  if (contains({"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT"}, state)) {
    return JobPhase::kQueued;
  }
  const Strings ended = {"COMPLETED", "FAILED",    "TIMEOUT",  "NODE_FAIL",
                         "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY"};
  return contains(ended, state) ? JobPhase::kEnded : JobPhase::kRunning;
}

std::unique_ptr<Launcher> make_slurm_launcher() { return std::make_unique<SlurmLauncher>(); }

}  // namespace mlbench
