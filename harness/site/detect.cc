#include "harness/site/detect.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "harness/config/installation.h"
#include "harness/config/references.h"
#include "harness/report/table.h"
#include "harness/site/node_kinds.h"
#include "harness/site/programs.h"
#include "support/json.h"
#include "telemetry/source.h"

namespace mlbench::site {
namespace {

/// Lines of YAML, each with its comment.
class SystemFile {
 public:
  void comment(std::string_view text) { text_ += fmt::format("# {}\n", printable(text)); }
  void blank() { text_ += '\n'; }
  void add(std::string_view line, std::string_view why = "") {
    text_ += why.empty() ? fmt::format("{}\n", line)
                         : fmt::format("{:<30} # {}\n", line, printable(why));
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string yaml_text(const std::string& text) {
  return to_one_line(Json(escape_references(text)));
}

SystemFile begin_file(const std::string& name, const std::string& description) {
  SystemFile file;
  const Path schema = installed_data() / "schema/system.json";
  file.comment("yaml-language-server: $schema=" + schema.string());
  file.comment(
      "Keep this in ~/.config/mlbench/systems/, and check it with `mlbench doctor --system`.");
  file.add("name: " + to_one_line(Json(name)));
  file.add("description: " + to_one_line(Json(description)));
  return file;
}

void end_file(SystemFile& file, const std::string& runtime) {
  if (!runtime.empty())
    file.add(fmt::format("container: {{runtime: {}}}", runtime), "For vendors' images.");
  file.blank();
  file.comment("setup: [module load cuda openmpi]");
  file.comment("env: {NCCL_DEBUG: WARN}");
  file.comment("benchmarks:");
  file.comment("  dlrm_dcnv2: {preset: mlperf, data: {train: /data/criteo}}");
}

std::string detect_host(const DetectOptions& options) {
  const telemetry::VisibleGpus gpus = telemetry::detect_gpus();
  SystemFile file = begin_file(
      options.name.empty() ? host_name() : options.name,
      fmt::format("One host with {} and {}.", count_of(std::thread::hardware_concurrency(), "CPU"),
                  count_of(gpus.count, "GPU")));
  file.add("launcher: local", "Runs block, and mpirun starts their ranks.");
  file.add(fmt::format("gpus_per_node: {}", gpus.count),
           gpus.count > 0 ? "Each gets a rank." : "So work runs on the CPUs.");
  if (gpus.memory_bytes) {
    file.add(fmt::format("gpu_memory_gb: {}", std::floor(*gpus.memory_bytes / 1e8) / 10),
             "A model that cannot fit is refused at once.");
  }
  end_file(file, is_installed("apptainer") ? "apptainer" : "");
  return file.text();
}

std::string cluster_name() {
  const Answer answer = ask(Strings{"scontrol", "show", "config"});
  for (const std::string_view line : split(answer.output, '\n')) {
    if (line.starts_with("ClusterName")) return std::string(trim(line.substr(line.find('=') + 1)));
  }
  return "cluster";
}

void add_slurm_section(SystemFile& file, const NodeKind& kind) {
  file.add("slurm:");
  file.add("  partition: " + yaml_text(kind.partition),
           "Its time limit is " + kind.time_limit + '.');
  const Answer account = ask(Strings{"sacctmgr", "--noheader", "--parsable2", "show", "user",
                                     user_name(), "format=defaultaccount"});
  if (const std::string name(trim(split(account.output, '\n').front()));
      account.ok && !name.empty()) {
    file.add("  account: " + yaml_text(name), "Your default.");
  } else {
    file.add("  # account: NAME", "If the site wants one.");
  }
  const Strings plugins = slurm_mpi_plugins();
  const bool only_pmi2 = !contains(plugins, "pmix") && contains(plugins, "pmi2");
  file.add(only_pmi2 ? "  mpi: pmi2" : "  mpi: pmix", "srun has: " + join(plugins, ", "));
  file.add("  exclusive: true", "Other jobs on a node would disturb its timings.");
}

std::string detect_cluster(const DetectOptions& options) {
  const std::vector<NodeKind> kinds = list_node_kinds();
  const NodeKind& kind = choose(kinds, options.partition);
  const int64_t ranks = std::max<int64_t>(kind.gpus() > 0 ? kind.gpus() : kind.sockets, 1);
  SystemFile file = begin_file(options.name.empty() ? cluster_name() : options.name,
                               "The partition " + kind.describe() + '.');
  for (const NodeKind& other : kinds) {
    if (&other != &kind) file.comment("Also in " + other.describe());
  }
  file.add("launcher: slurm");
  file.add("nodes: 1", fmt::format("Up to {}; --set nodes=N changes it for a run.", kind.nodes));
  file.add(fmt::format("gpus_per_node: {}", kind.gpus()),
           kind.gpus() > 0 ? "Slurm lists " + kind.resources : "Slurm lists none.");
  if (kind.gpus() > 0)
    file.add("# gpu_memory_gb: 85.5", "With it, a model that cannot fit never queues.");
  file.add(fmt::format("ranks_per_node: {}", ranks),
           kind.gpus() > 0 ? "One a GPU." : "One a socket.");
  file.add(fmt::format("cpus_per_rank: {}", std::max<int64_t>(kind.cpus / ranks, 1)),
           "An equal share of the node.");
  add_slurm_section(file, kind);
  end_file(file, has_pyxis() ? "pyxis" : is_installed("apptainer") ? "apptainer" : "");
  return file.text();
}

}  // namespace

std::string detect_system(const DetectOptions& options) {
  if (!contains({"", "local", "slurm"}, options.launcher))
    throw InputError("--launcher takes local or slurm, not '{}'", options.launcher);
  if (options.launcher == "local") return detect_host(options);
  const std::optional<std::string> obstacle = slurm_obstacle();
  if (!obstacle) return detect_cluster(options);
  if (options.launcher == "slurm" || !options.partition.empty())
    throw InputError("cannot ask Slurm: {}", *obstacle);
  return detect_host(options);
}

}  // namespace mlbench::site
