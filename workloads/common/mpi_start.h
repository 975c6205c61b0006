#pragma once

namespace mlbench {

enum class MpiThreads {
  kFunneled,  ///< Other threads compute, and only the first calls MPI.
  kSingle  ///< As OSU and NetPIPE start it. Open MPI then takes no locks, which shows in latency.
};

/// Does nothing if MPI has started, so a program may call it before run_ranks() does.
void start_mpi(MpiThreads threads);

}  // namespace mlbench
