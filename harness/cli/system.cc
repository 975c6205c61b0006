#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/site/detect.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct Options : site::DetectOptions {
  std::string output;
};

/// What `--system` takes for this file.
std::string shortest_name(const Path& file) {
  const SearchPath search = SearchPath::standard();
  std::string name = file.stem();
  if (contains(search.names("system"), name) && fs::equivalent(search.find("system", name), file))
    return name;
  return SearchPath::is_path(file) ? file : "." / file;
}

int detect_command(const Options& options) {
  site::DetectOptions wanted = options;
  const Path file = options.output;
  if (!file.empty() && (fs::is_directory(file) || !file.has_filename())) {
    throw InputError("{} is a folder; name a file, such as {}", file.string(),
                     (file / "cluster.yaml").string());
  }
  if (wanted.name.empty()) wanted.name = file.stem();
  const std::string text = site::detect_system(wanted);
  if (file.empty()) {
    fmt::print("{}", text);
    return 0;
  }
  fs::create_directories(fs::absolute(file).parent_path());
  if (!create_atomically(file, text))
    throw InputError("{} exists; remove it or name another file", file.string());
  fmt::print(stderr, "Wrote {}. Next: mlbench doctor --system {}\n", file.string(),
             shell_quote(shortest_name(file)));
  return 0;
}

}  // namespace

void add_system(CommandLine& mlbench) {
  const Strings examples = {"mlbench system detect -o ~/.config/mlbench/systems/cluster.yaml"};
  CommandLine system = mlbench.add_subcommand("system", "Describe a system", examples);
  CommandLine command =
      system.add_subcommand("detect", "Write a system file from Slurm and the hardware", examples);
  Options& options = bind_action(command, detect_command);
  command.add_option("-o,--output FILE", options.output, "A new file; else it is printed");
  command.add_option("--name NAME", options.name, "Else the file's, the cluster's or the host's");
  command.add_option("--launcher local|slurm", options.launcher,
                     "Else slurm, if its commands are here");
  command.add_option("--partition NAME", options.partition, "Else the one with the most GPUs");
}

}  // namespace mlbench::cli
