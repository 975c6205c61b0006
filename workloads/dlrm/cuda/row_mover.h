#pragma once

#include <functional>

#include "workloads/common/cuda/pinned.h"
#include "workloads/dlrm/cuda/kernels/move_rows.h"
#include "workloads/dlrm/tiers/cold_rows.h"

namespace mlbench::dlrm::gpu {

/// Carries rows between the GPU and the store, on a stream of its own and through fixed buffers.
class RowMover {
 public:
  /// `most_rows` is the most that one batch can move either way.
  RowMover(const BackendSettings& settings, const ShardGroup& group, const Rows& rows,
           int64_t most_rows);

  /// Runs a batch's errands once `assigned` has happened, and records `arrived` behind its rows.
  /// It then calls `on_their_way`, and goes on until the rows that left are in the store.
  MoveCounts run(const Errands& errands, const cuda::Event& assigned, const cuda::Event& arrived,
                 const std::function<void()>& on_their_way);

  ColdRows& cold() { return cold_; }

 private:
  /// One direction's buffers.
  struct Lane {
    Lane(int64_t most_rows, int64_t values);
    cuda::Pinned<uint32_t> slots;
    cuda::Pinned<float> on_host;
    cuda::Buffer<float> on_gpu;
    cuda::Event copied;
  };

  void copy(void* to, const void* from, size_t bytes) const;
  void start_leaving(const Moves& moves, int begin, int count);
  void finish_leaving(int begin, int count);
  void bring_back(const Moves& moves, int begin, int count);

  int dim_;
  int64_t row_size_;
  int rows_per_move_;
  Rows rows_;
  cuda::Buffer<RowOrigin> origins_;
  cuda::Stream stream_;
  cuda::Pinned<MoveCounts> counts_ = cuda::allocate_pinned<MoveCounts>(1);
  Lane out_;
  Lane in_;
  ColdRows cold_;
};

}  // namespace mlbench::dlrm::gpu
