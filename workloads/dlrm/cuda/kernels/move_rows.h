#pragma once

#include "workloads/dlrm/cuda/kernels/places.h"
#include "workloads/dlrm/cuda/kernels/rows.h"

namespace mlbench::dlrm::gpu {

/// Copies the rows at `count` places into `packed`, each its weights and then their state.
void pack_rows(const Rows& rows, int dim, const uint32_t* places, int count, float* packed,
               cudaStream_t stream);
void unpack_rows(const float* packed, const uint32_t* places, int count, int dim, const Rows& rows,
                 cudaStream_t stream);

/// Gives rows their initial values, and a state of zero.
void create_rows(const cuda::Buffer<RowOrigin>& origins, const Moves& fresh, int count, int dim,
                 const Rows& rows, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
