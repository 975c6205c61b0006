// mlbench-dlrm-preflight: checks a DLRM run's options and data and shows its placement, on a host
// that need have no GPU or MPI.

#include "support/error.h"
#include "workloads/dlrm/placement.h"

namespace mlbench::dlrm {
namespace {

/// A file in the wrong format or from a broken copy usually shows it at one of its ends.
void check_both_ends(const Dataset& data) {
  const auto count = static_cast<int>(std::min<int64_t>(data.samples(), 1000));
  const HostBuffer buffer = allocate_host_buffer(data.buffer_bytes(count));
  data.read(0, count, buffer.get());
  data.read(data.samples() - count, count, buffer.get());
}

int preflight(const Options& options) {
  const Problem problem = load_problem(options);
  check_both_ends(*problem.train);
  if (problem.eval) check_both_ends(*problem.eval);

  const bool gpu = options.uses_gpus();
  const Resources resources = resources_for(
      options, problem, options.nodes * options.ranks_per_node, options.ranks_per_node, gpu);
  const Placement placement = place_tables(options, problem.spec, resources);
  fmt::print("{}", describe(options, problem, placement, resources));
  return 0;
}

}  // namespace
}  // namespace mlbench::dlrm

int main(int argc, char** argv) {
  using namespace mlbench;
  return report_errors("mlbench-dlrm-preflight", [&] {
    dlrm::Options options;
    CommandLine line("mlbench-dlrm-preflight", "Checks a DLRM run and shows where its tables go.");
    line.set_examples(
        {"mlbench-dlrm-preflight --ranks-per-node 8 --gpus-per-node 8 --gpu-memory-gb 85"});
    dlrm::add_options(line, options);
    line.set_action([&] { return dlrm::preflight(options); });
    return line.run({argv + 1, argv + argc});
  });
}
