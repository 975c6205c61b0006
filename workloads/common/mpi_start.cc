#include "workloads/common/mpi_start.h"

#include <mpi.h>

#include <cstdlib>

namespace mlbench {

void start_mpi(MpiThreads threads) {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  // Started alone, Open MPI would fork a daemon that we have no use for.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr,
                  threads == MpiThreads::kSingle ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED,
                  &provided);
}

}  // namespace mlbench
