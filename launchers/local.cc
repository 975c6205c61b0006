#include "launchers/local.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <csignal>

#include "support/error.h"
#include "support/process_tree.h"

namespace mlbench {
namespace {

pid_t process_of(const JobHandle& job) {
  return static_cast<pid_t>(parse_integer(job.id).value_or(0));
}

JobHandle handle_of(pid_t id) {
  return {host_name(), std::to_string(id), process_start_ticks(id).value_or(0)};
}

JobReport report_on(const JobHandle& job) {
  if (job.cluster != host_name()) {
    return {JobPhase::kUnknown, fmt::format("it was started on {}", job.cluster)};
  }
  if (process_start_ticks(process_of(job)) == job.stamp) return {JobPhase::kRunning, ""};
  return {JobPhase::kForgotten, "the job's process is gone"};
}

/// As on a laptop that is offline, or in a container without a network.
bool has_only_loopback() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  for (const ifaddrs* link = first; link != nullptr; link = link->ifa_next) {
    const bool outward = (link->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
    if (outward && link->ifa_addr != nullptr && link->ifa_addr->sa_family == AF_INET) return false;
  }
  return true;
}

class LocalLauncher : public Launcher {
 public:
  JobHandle start(const LaunchSettings& settings, const JobRequest& request) override {
    Command command{.argv = step_command(settings, Spread::kEveryRank, {}),
                    .environment = request.environment,
                    .folder = request.folder,
                    .detached = true};
    if (!find_program(command)) throw InputError("the local launcher needs mpirun on the PATH");
    const File output = File::open_to_append(request.output);
    command.argv = {"/bin/bash", request.script};
    command.output = command.errors = &output;
    return handle_of(Process(command).id());
  }

  std::optional<JobHandle> find(const std::string& /*name*/, const Path& folder) override {
    // A job leads its session and works in its folder. So may a user's shell, but that does not
    // also write its output below the folder.
    for (const Path& process : list_folder("/proc")) {
      const auto id = static_cast<pid_t>(parse_integer(process.filename().native()).value_or(0));
      std::error_code gone;
      if (id > 0 && getsid(id) == id && fs::equivalent(process / "cwd", folder, gone) &&
          fs::equivalent(fs::read_symlink(process / "fd/1", gone).parent_path().parent_path(),
                         folder, gone)) {
        return handle_of(id);
      }
    }
    return std::nullopt;
  }

  void release(const JobHandle& /*job*/) override {}

  std::vector<JobReport> poll(const std::vector<JobHandle>& jobs) override {
    std::vector<JobReport> reports;
    for (const JobHandle& job : jobs) reports.push_back(report_on(job));
    return reports;
  }

  void cancel(const JobHandle& job) override {
    const JobReport report = report_on(job);
    if (report.phase == JobPhase::kUnknown)
      throw Error("cannot cancel from here: {}", report.detail);
    if (report.phase == JobPhase::kRunning && kill(process_of(job), SIGTERM) != 0) {
      throw Error("cannot signal process {}: {}", job.id, errno_text());
    }
  }

  Strings step_command(const LaunchSettings& settings, Spread spread,
                       const Strings& argv) const override {
    if (spread == Spread::kOncePerNode) return argv;
    // By default mpirun would pin a threaded rank to one core.
    Strings command = {"mpirun", "--bind-to", "none", "--oversubscribe"};
    if (geteuid() == 0) command.emplace_back("--allow-run-as-root");
    // Open MPI 4 would not start. Elsewhere this could clash with a site's own list of exclusions.
    if (has_only_loopback() && !environment_variable("OMPI_MCA_oob_tcp_if_include")) {
      append(command, {"--mca", "oob_tcp_if_include", "lo"});
    }
    append(command, {"-n", std::to_string(settings.ranks())});
    append(command, argv);
    return command;
  }

  Strings script_directives(const LaunchSettings& /*settings*/) const override { return {}; }
  std::string allocated_nodes() const override { return host_name(); }
  bool allocation_is_ending() const override { return false; }
};

}  // namespace

std::unique_ptr<Launcher> make_local_launcher() { return std::make_unique<LocalLauncher>(); }

JobHandle own_process_handle() { return handle_of(getpid()); }

}  // namespace mlbench
