#include <algorithm>

#include "launchers/slurm_client.h"
#include "launchers/slurm_options.h"
#include "support/error.h"

namespace mlbench {
namespace {

constexpr Seconds kTimeout(120);
// Names and paths may hold any printable character, and line feeds.
constexpr char kFieldEnd = '\x1f';
constexpr char kRecordEnd = '\x1e';

/// Without the user's defaults, such as SQUEUE_PARTITION, which would hide a job from us.
Captured run_plainly(const Strings& argv) {
  Environment environment = without_job_variables(current_environment());
  std::erase_if(environment, [](const auto& variable) {
    const std::string& name = variable.first;
    return contains({"SQUEUE", "SACCT", "SCANCEL", "SCONTROL"}, name.substr(0, name.find('_')));
  });
  environment["SLURM_TIME_FORMAT"] = "%s";
  return capture({.argv = argv, .environment = environment}, kTimeout);
}

std::string output_of(const Captured& result, std::string_view action) {
  if (result.status.ok()) return result.output;
  const std::string cause(trim(result.errors.empty() ? result.output : result.errors));
  const auto mentions = [&](const char* words) {
    return to_lower(cause).find(words) != cause.npos;
  };
  const auto silences = {"unable to contact", "timed out", "zero bytes", "connection",
                         "communication",     "socket",    "backup"};
  if (cause.empty() || result.status.signal != 0 ||
      std::any_of(silences.begin(), silences.end(), mentions)) {
    throw Error("cannot reach Slurm: {}", cause.empty() ? result.status.describe() : cause);
  }
  throw InputError("Slurm refused to {}: {}", action, cause);
}

std::string cluster_name() {
  const std::string configuration =
      output_of(run_plainly({"scontrol", "show", "config"}), "give its configuration");
  for (const std::string_view line : split(configuration, '\n')) {
    if (line.starts_with("ClusterName ")) return std::string(trim(split(line, '=').back()));
  }
  throw Error("'scontrol show config' gave no ClusterName");
}

/// Each record has the members of SlurmJob, in order.
std::vector<SlurmJob> parse_jobs(std::string_view text, char record_end) {
  std::vector<SlurmJob> jobs;
  for (const std::string_view record : split(text, record_end)) {
    const auto views = split(record, kFieldEnd);
    if (views.size() != 6) continue;
    const Strings fields(views.begin(), views.end());
    jobs.push_back({.id = std::string(trim(fields[0])),
                    .state = fields[1].substr(0, fields[1].find(' ')),  // "CANCELLED by 1000"
                    .reason = fields[2] == "None" ? "" : fields[2],
                    .submit_time = parse_integer(fields[3]).value_or(0),
                    .name = fields[4],
                    .folder = fields[5]});
  }
  return jobs;
}

std::vector<SlurmJob> queued_jobs(const Strings& ids) {
  const Captured result =
      run_plainly({"squeue", "--noheader", "--all", "--states=all",
                   fmt::format("--format=%A{0}%T{0}%r{0}%V{0}%j{0}%Z{1}", kFieldEnd, kRecordEnd),
                   ids.empty() ? "--me" : "--jobs=" + join(ids, ",")});
  if (result.errors.find("Invalid job id") != std::string::npos) return {};
  return parse_jobs(output_of(result, "list its jobs"), kRecordEnd);
}

class CommandClient : public SlurmClient {
 public:
  JobHandle submit(const LaunchSettings& settings, const JobRequest& request) override {
    JobHandle job{.cluster = cluster_name(), .name = request.name};
    const Captured result = capture(
        {.argv = sbatch_command(settings, request), .environment = request.environment}, kTimeout);
    // "id" or "id;cluster", perhaps after what a site's plugin has to say.
    const std::string output = output_of(result, "take the job");
    job.id = split(split(trim(output), '\n').back(), ';').front();
    if (!parse_integer(job.id)) throw Error("sbatch printed no job id but '{}'", trim(output));
    try {
      for (const SlurmJob& queued : queued_jobs({job.id})) job.stamp = queued.submit_time;
    } catch (const Error&) {
      // The job is queued, and its name identifies it well enough.
    }
    return job;
  }

  SlurmListing list(const Strings& ids) override { return {cluster_name(), queued_jobs(ids)}; }

  void release(const std::string& id) override {
    output_of(run_plainly({"scontrol", "release", id}), "release the job");
  }

  void cancel(const std::string& id) override {
    output_of(run_plainly({"scancel", id}), "cancel the job");
  }
};

}  // namespace

std::unique_ptr<SlurmClient> make_command_client() { return std::make_unique<CommandClient>(); }

std::vector<SlurmJob> accounted_jobs(const Strings& ids) {
  try {
    return parse_jobs(run_plainly({"sacct", "--noheader", "--allocations", "--parsable2",
                                   fmt::format("--delimiter={}", kFieldEnd),
                                   "--format=JobIDRaw,State,Reason,Submit,JobName,WorkDir",
                                   "--jobs=" + join(ids, ",")})
                          .output,
                      '\n');
  } catch (const Error&) {
    return {};
  }
}

}  // namespace mlbench
