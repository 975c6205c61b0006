#include "workloads/common/ranks.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <set>

#include "mllog/writer.h"
#include "support/error.h"
#include "support/process.h"
#include "workloads/common/mpi_start.h"

namespace mlbench {
namespace {

MPI_Comm communicator(bool whole_world) { return whole_world ? MPI_COMM_WORLD : MPI_COMM_SELF; }

int count_of(size_t size) {
  if (!std::in_range<int>(size)) throw Error("a message of {} elements is too long for MPI", size);
  return static_cast<int>(size);
}

template <typename T>
void sum_in_place(std::span<T> values, MPI_Datatype type, MPI_Comm group) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), count_of(values.size()), type, MPI_SUM, group);
}

template <typename T>
std::vector<T> all_gather(std::span<const T> values, MPI_Datatype type, MPI_Comm group, int ranks) {
  const int own = count_of(values.size());
  std::vector<int> counts(ranks);
  std::vector<int> starts(ranks);
  MPI_Allgather(&own, 1, MPI_INT, counts.data(), 1, MPI_INT, group);
  std::vector<T> all(count_of(std::accumulate(counts.begin(), counts.end(), size_t{0})));
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  MPI_Allgatherv(values.data(), own, type, all.data(), counts.data(), starts.data(), type, group);
  return all;
}

/// With the wrong PMI, each task starts alone as rank 0 and gives plausible figures.
void check_world_size(const Ranks& ranks) {
  const auto planned = parse_integer(environment_variable("MLBENCH_RANKS").value_or(""));
  if (planned && *planned != ranks.size()) {
    throw Error("{} ranks were started but MPI joined {}; does slurm.mpi suit this MPI library?",
                *planned, ranks.size());
  }
}

}  // namespace

Ranks::Ranks(bool whole_world) : whole_world_(whole_world) {
  MPI_Comm_rank(communicator(whole_world), &rank_);
  MPI_Comm_size(communicator(whole_world), &size_);
}

Ranks Ranks::world() { return Ranks(true); }
Ranks Ranks::alone() { return Ranks(false); }

void Ranks::barrier() const { MPI_Barrier(communicator(whole_world_)); }

void Ranks::sum(std::span<float> values) const {
  if (size_ == 1) return;
  sum_in_place(values, MPI_FLOAT, communicator(whole_world_));
}

void Ranks::sum(std::span<double> values) const {
  sum_in_place(values, MPI_DOUBLE, communicator(whole_world_));
}

void Ranks::sum(std::span<uint64_t> values) const {
  sum_in_place(values, MPI_UINT64_T, communicator(whole_world_));
}

void Ranks::broadcast(std::span<std::byte> bytes) const {
  MPI_Bcast(bytes.data(), count_of(bytes.size()), MPI_BYTE, 0, communicator(whole_world_));
}

std::vector<float> Ranks::concatenate(std::span<const float> values) const {
  return all_gather(values, MPI_FLOAT, communicator(whole_world_), size_);
}

std::vector<std::string> Ranks::gather(const std::string& text) const {
  const std::vector<char> all = all_gather(std::span(text.c_str(), text.size() + 1), MPI_CHAR,
                                           communicator(whole_world_), size_);
  const auto texts = split(std::string_view(all.data(), all.size() - 1), '\0');
  return {texts.begin(), texts.end()};
}

void Ranks::exchange(const std::vector<std::span<const std::byte>>& outgoing,
                     const std::vector<std::span<std::byte>>& incoming) const {
  MPI_Comm group = communicator(whole_world_);
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < size_; ++peer) {
    MPI_Irecv(incoming[peer].data(), count_of(incoming[peer].size()), MPI_BYTE, peer, 0, group,
              &requests.emplace_back());
    MPI_Isend(outgoing[peer].data(), count_of(outgoing[peer].size()), MPI_BYTE, peer, 0, group,
              &requests.emplace_back());
  }
  MPI_Waitall(count_of(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

HostShare share_of_host(const Ranks& ranks) {
  const std::vector<std::string> hosts = ranks.gather(host_name());
  const std::string& own = hosts[ranks.rank()];
  return {.index = static_cast<int>(std::count(hosts.begin(), hosts.begin() + ranks.rank(), own)),
          .count = static_cast<int>(std::count(hosts.begin(), hosts.end(), own)),
          .hosts = static_cast<int>(std::set(hosts.begin(), hosts.end()).size())};
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

void log_failure(std::string_view program, const Ranks& ranks, std::string_view cause) {
  const std::string rank = ranks.size() > 1 ? fmt::format("rank {}: ", ranks.rank()) : "";
  mllog::Writer(stdout).event(mllog::kErrorKey, rank + std::string(cause));
  mllog::Writer(stderr).comment(fmt::format("{}: error: {}{}", program, rank, cause));
}

void abort_ranks(std::string_view program, const std::exception& error) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  const Ranks world = Ranks::world();
  log_failure(program, world, out_of_memory ? "out of host memory" : error.what());
  if (world.size() > 1) MPI_Abort(MPI_COMM_WORLD, exit_code_for(error));
  MPI_Finalize();
  std::_Exit(exit_code_for(error));
}

int run_ranks(std::string_view program, const std::function<int(const Ranks&)>& body) {
  start_mpi(MpiThreads::kFunneled);
  const Ranks world = Ranks::world();
  int code = 0;
  try {
    check_world_size(world);
    code = body(world);
  } catch (const std::exception& error) {
    abort_ranks(program, error);
  }
  MPI_Finalize();
  return code;
}

}  // namespace mlbench
