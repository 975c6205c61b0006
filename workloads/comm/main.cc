// mlbench-comm: times and verifies MPI on host buffers and NCCL on GPU buffers.

#include "support/error.h"
#include "support/units.h"
#include "workloads/comm/sweep.h"
#include "workloads/common/gpu_survey.h"
#include "workloads/common/option_checks.h"

#ifdef MLBENCH_HAVE_CUDA
#include "workloads/common/cuda/device.h"
#endif

namespace mlbench::comm {
namespace {

struct Options {
  std::string libraries = "mpi,nccl";
  std::string operations = join(operation_names(), ",");
  int64_t min_bytes = 8;
  int64_t max_bytes = 1 << 20;
  int64_t gpu_max_bytes = 256 << 20;
  int factor = 8;
  double seconds = 0.02;

  void add_to(CommandLine& line) {
    line.add_option("--libraries LIST", libraries, "MPI has host buffers, NCCL has GPU buffers");
    line.add_option("--operations LIST", operations, "What to measure");
    line.add_option("--min-bytes N", min_bytes, "The smallest size");
    line.add_option("--max-bytes N", max_bytes, "The largest size for MPI");
    line.add_option("--gpu-max-bytes N", gpu_max_bytes, "The largest size for NCCL");
    line.add_option("--factor N", factor, "From one size to the next");
    line.add_option("--seconds SECONDS", seconds, "How long to time each size");
  }

  /// Throws InputError.
  std::vector<Sweep> sweeps() const {
    expect_range("min_bytes", min_bytes, kWordBytes, 1e12);
    expect_range("factor", factor, 2, 1 << 20);
    expect_range("seconds", seconds, 1e-6, 60);
    std::vector<Operation> chosen;
    for (const std::string& name : expect_choices("operations", operations, operation_names()))
      chosen.push_back(operation_named(name));

    std::vector<Sweep> all;
    for (const std::string& library : expect_choices("libraries", libraries, {"mpi", "nccl"})) {
      const bool mpi = library == "mpi";
      if (mpi)
        expect_range("max_bytes", max_bytes, min_bytes, int64_t{4} << 30);  // MPI counts in ints.
      if (!mpi) expect_range("gpu_max_bytes", gpu_max_bytes, min_bytes, 1e12);
      all.push_back({library, chosen, min_bytes, mpi ? max_bytes : gpu_max_bytes, factor, seconds});
    }
    return all;
  }
};

void run_mpi(Check& check, const Sweep& sweep) {
  const int64_t words = sweep.buffer_words(check.ranks.size());
  check.nodes.expect_memory(2 * words * kWordBytes, "max_bytes");
  check.findings.provenance({{"mpi", mpi_version()}});
  run_sweep(check, *open_mpi(check.ranks, words), sweep, std::nullopt);
}

void run_nccl(Check& check, const Sweep& sweep) {
  const GpuSurvey survey = survey_gpus(check);
  if (check.ranks.total<uint64_t>(survey.why_none.empty() ? 0 : 1) > 0) {
    if (!survey.why_none.empty() && check.nodes.leads())
      check.findings.skip(sweep.library, survey.why_none, {.node = check.nodes.own()});
    return;
  }
#ifdef MLBENCH_HAVE_CUDA
  const cuda::Gpu gpu = cuda::claim_gpu(check.gpus_per_node);
  const int64_t words = sweep.buffer_words(check.ranks.size());
  if (const int64_t needed = 2 * words * kWordBytes; needed > gpu.free_bytes) {
    throw Error("a GPU of {} has {} free, but its buffers need {}; lower gpu_max_bytes",
                check.nodes.own(), format_bytes(gpu.free_bytes), format_bytes(needed));
  }
  check.findings.provenance(cuda::describe_gpu());
  if (gpu.any_shared) check.findings.caveat("ranks share a GPU");
  check.watchdog.note_progress();
  run_sweep(check, *open_nccl(check.ranks, words), sweep, survey.visible[gpu.ordinal].index);
#endif
}

}  // namespace
}  // namespace mlbench::comm

int main(int argc, char** argv) {
  using namespace mlbench;
  comm::Options options;
  const auto run = [&](Check& check) {
    for (const comm::Sweep& sweep : options.sweeps())
      (sweep.library == "mpi" ? comm::run_mpi : comm::run_nccl)(check, sweep);
  };
  return check_main(
      {.name = "mlbench-comm",
       .summary = "Times and verifies MPI and NCCL over a range of sizes, under mpirun or srun.",
       .examples = {"mpirun -n 2 mlbench-comm --operations latency,bandwidth --factor 2",
                    "srun -N 4 --ntasks-per-node 8 mlbench-comm --libraries nccl"},
       .add_options = [&](CommandLine& line) { options.add_to(line); },
       .validate = [&] { options.sweeps(); },
       .run = run,
       .threads = MpiThreads::kSingle},
      argc, argv);
}
