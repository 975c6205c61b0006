// mlbench-dlrm: trains a DLRM on any number of MPI ranks and writes an MLPerf log.

#include <algorithm>

#include "support/error.h"
#include "support/process.h"
#include "workloads/dlrm/cpu/backend.h"
#include "workloads/dlrm/placement.h"
#include "workloads/dlrm/run_log.h"
#include "workloads/dlrm/trainer.h"

#ifdef MLBENCH_HAVE_CUDA
#include "workloads/common/cuda/device.h"
#include "workloads/dlrm/cuda/backend.h"
#endif

namespace mlbench::dlrm {
namespace {

constexpr const char* kProgram = "mlbench-dlrm";

/// Null if the rank is to use CPUs.
std::unique_ptr<Device> open_gpu_if_wanted([[maybe_unused]] const Options& options,
                                           [[maybe_unused]] const Ranks& ranks) {
#ifdef MLBENCH_HAVE_CUDA
  const bool takes_any = options.device == "auto" && options.gpus_per_node < 0;
  if (options.uses_gpus() || (takes_any && cuda::device_count() > 0)) {
    return open_gpu(ranks, options.gpus_per_node, options.portable_kernels);
  }
#endif
  return nullptr;
}

/// Every rank must reach the same plan, so all go by the one with the least memory.
std::optional<int64_t> least_memory(const Ranks& ranks, std::optional<int64_t> free,
                                    std::optional<int64_t> planned) {
  for (const std::string& text : ranks.gather(free ? std::to_string(*free) : "")) {
    if (const auto bytes = parse_integer(text))
      planned = std::min(*bytes, planned.value_or(*bytes));
  }
  return planned;
}

/// The ranks of a host share its store's sizes by the rows that each may have to put there.
double share_of_store(const Ranks& ranks, const Placement& placement) {
  const std::vector<std::string> hosts = ranks.gather(host_name());
  const auto weight = [&](int rank) { return static_cast<double>(placement.cold_rows(rank) + 1); };
  double on_host = 0;
  for (int rank = 0; rank < ranks.size(); ++rank)
    on_host += hosts[rank] == hosts[ranks.rank()] ? weight(rank) : 0;
  return weight(ranks.rank()) / on_host;
}

void log_provenance(const mllog::Writer& log, const Device& device, Precision precision) {
  mllog::Object facts = {{"mpi", mpi_version()},
                         {"compiler", __VERSION__},
                         {"precision", precision == Precision::kBf16 ? "bf16" : "fp32"}};
  for (const auto& [name, value] : device.describe()) facts.emplace_back(name, value);
  log.event(mllog::kProvenanceKey, facts);
}

int train(const Options& options, const Ranks& ranks) {
  const mllog::Writer log(ranks.is_first() ? stdout : nullptr);
  log_submission(log, options);
  options.validate();
  Watchdog watchdog(kProgram, ranks, Seconds(options.timeout));
  const Problem problem = load_problem(options);
  watchdog.note_progress();

  std::unique_ptr<Device> device = open_gpu_if_wanted(options, ranks);
  const bool gpu = device != nullptr;
  if (!gpu) device = open_cpus(ranks);
  const HostShare host = share_of_host(ranks);
  Resources resources = resources_for(options, problem, ranks.size(),
                                      (ranks.size() + host.hosts - 1) / host.hosts, gpu);
  resources.bytes_per_rank = least_memory(ranks, device->free_bytes(), resources.bytes_per_rank);
  const Placement placement = place_tables(options, problem.spec, resources);
  BackendSettings settings{.spec = problem.spec,
                           .plan = placement.plan,
                           .local_batch = resources.local_batch(),
                           .precision = options.precision_on(gpu),
                           .freeze_tables = options.freeze_tables,
                           .seed = static_cast<uint64_t>(options.seed)};
  if (!placement.hot_rows.empty()) {
    settings.tiers = {placement.hot_rows[ranks.rank()],
                      options.store.share(share_of_store(ranks, placement)), options.store_threads};
  }

  log.comment(trim(describe(options, problem, placement, resources)));
  log_hyperparameters(log, options, problem, resources.global_batch);
  log_provenance(log, *device, settings.precision);
  if (device->is_shared())
    log.event(mllog::kCaveatKey, gpu ? "ranks share a GPU" : "ranks share a CPU");

  const std::unique_ptr<Backend> backend = device->make_backend(settings);
  watchdog.note_progress();
  std::optional<Trainer> trainer;
  std::optional<std::string> failure;
  try {
    failure = trainer.emplace(options, problem, *backend, ranks, log, watchdog).run(device->uuid());
  } catch (const std::exception& error) {
    abort_ranks(kProgram, error);
  }
  if (failure && ranks.is_first()) log_failure(kProgram, Ranks::alone(), *failure);
  return failure ? 1 : 0;
}

}  // namespace
}  // namespace mlbench::dlrm

int main(int argc, char** argv) {
  using namespace mlbench;
  return report_errors(dlrm::kProgram, [&] {
    dlrm::Options options;
    CommandLine line(dlrm::kProgram,
                     "Trains MLPerf's DLRM-DCNv2 or SOK's DLRM, alone or under mpirun or srun.");
    line.set_examples(
        {"mpirun -n 2 mlbench-dlrm --max-table-rows 10000 --batch-size 512 --steps 20"});
    dlrm::add_options(line, options);
    line.set_action([&] {
      return run_ranks(dlrm::kProgram,
                       [&](const Ranks& ranks) { return dlrm::train(options, ranks); });
    });
    return line.run({argv + 1, argv + argc});
  });
}
