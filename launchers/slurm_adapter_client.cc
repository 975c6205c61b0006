#include "launchers/slurm_client.h"
#include "launchers/slurm_options.h"
#include "support/json.h"

namespace mlbench {
namespace {

constexpr Seconds kTimeout(120);

Path adapter_path() {
  return environment_variable("MLBENCH_SLURM_ADAPTER").value_or(program_folder() / "mlbench-slurm");
}

/// "22.05" from "slurm-wlm 22.05.8".
std::string release_in(std::string_view version) {
  const auto numbers = split(split(trim(version), ' ').back(), '.');
  return numbers.size() < 2 ? "" : fmt::format("{}.{}", numbers[0], numbers[1]);
}

std::string find_obstacle() {
  const Path adapter = adapter_path();
  if (adapter == "none") return "MLBENCH_SLURM_ADAPTER is none";
  if (!find_program({.argv = {adapter}})) return "the libslurm adapter is absent";
  const Captured ours = capture({.argv = {adapter, "version"}}, kTimeout);
  if (!ours.status.ok()) {
    return fmt::format("the libslurm adapter does not start ({})",
                       ours.errors.empty() ? ours.status.describe() : trim(ours.errors));
  }
  const Command sbatch{.argv = {"sbatch", "--version"}};
  const std::string site = find_program(sbatch) ? release_in(capture(sbatch, kTimeout).output) : "";
  if (site.empty() || site == release_in(ours.output)) return "";
  return fmt::format("the libslurm adapter is built for Slurm {}, and this is {}",
                     release_in(ours.output), site);
}

/// One call of the adapter; slurm_adapter.cc describes the requests and answers.
Json ask(const std::string& verb, const Json& request,
         const Environment& environment = current_environment()) {
  const Captured answer = capture({.argv = {adapter_path(), verb}, .environment = environment},
                                  kTimeout, to_one_line(request));
  if (answer.status.ok()) return parse_json(answer.output, "the answer of mlbench-slurm");
  const std::string cause = replace_all(trim(answer.errors), "mlbench-slurm: error: ", "");
  if (answer.status.code == 2) throw InputError("{}", cause);
  throw Error("cannot reach Slurm: {}", cause.empty() ? answer.status.describe() : cause);
}

class AdapterClient : public SlurmClient {
 public:
  JobHandle submit(const LaunchSettings& settings, const JobRequest& request) override {
    const SlurmSettings& slurm = settings.slurm;
    const Json description = {{"name", request.name},
                              {"script", request.script.string()},
                              {"output", literal_output_path(request.output)},
                              {"folder", request.folder.string()},
                              {"held", request.held},
                              {"dependency", dependency_of(request)},
                              {"nodes", settings.nodes},
                              {"ranks_per_node", settings.ranks_per_node},
                              {"gpus_per_node", slurm.request_gpus ? settings.gpus_per_node : 0},
                              {"cpus_per_rank", settings.cpus_per_rank},
                              {"minutes", settings.time_limit_minutes},
                              {"account", slurm.account},
                              {"partition", slurm.partition},
                              {"qos", slurm.qos},
                              {"reservation", slurm.reservation},
                              {"constraint", slurm.constraint},
                              {"nodelist", slurm.nodelist},
                              {"exclude", slurm.exclude},
                              {"outlives_nodes", slurm.outlives_nodes},
                              {"exclusive", slurm.exclusive}};
    const Json job = ask("submit", description, request.environment);
    return {job.at("cluster"), job.at("id"), job.at("submit_time"), request.name};
  }

  SlurmListing list(const Strings& ids) override {
    const Json answer = ask("list", {{"ids", ids}});
    SlurmListing listing{.cluster = answer.at("cluster")};
    for (const Json& job : answer.at("jobs")) {
      listing.jobs.push_back({job.at("id"), job.at("state"), job.at("reason"),
                              job.at("submit_time"), job.at("name"), job.at("folder")});
    }
    return listing;
  }

  void release(const std::string& id) override { ask("release", {{"id", id}}); }
  void cancel(const std::string& id) override { ask("cancel", {{"id", id}}); }
};

}  // namespace

std::unique_ptr<SlurmClient> make_adapter_client() { return std::make_unique<AdapterClient>(); }

const std::string& adapter_obstacle() {
  static const std::string kObstacle = find_obstacle();
  return kObstacle;
}

}  // namespace mlbench
