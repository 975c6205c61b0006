#pragma once

// Owners for the CUDA runtime's objects.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace mlbench::cuda {

/// Throws Error, naming the caller's place, unless the call succeeded.
void check(cudaError_t result, const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// Zeroed memory on the GPU. Throws Error, with the sizes, if there is not enough.
void* allocate(size_t bytes);

template <typename T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(int64_t size) : data_(static_cast<T*>(allocate(size * sizeof(T)))), size_(size) {}
  explicit Buffer(std::span<const T> values) : Buffer(std::ssize(values)) {
    check(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyHostToDevice));
    check(cudaStreamSynchronize(nullptr));  // The copy may return while it is still on its way.
  }

  T* data() const { return data_.get(); }
  int64_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }

  /// The first `count` values, or all. The caller has waited for the work that writes them.
  std::vector<T> to_host(int64_t count = -1) const {
    std::vector<T> values(count < 0 ? size_ : count);
    check(cudaMemcpy(values.data(), data(), values.size() * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  struct Free {
    void operator()(T* data) const { cudaFree(data); }
  };

  std::unique_ptr<T, Free> data_;
  int64_t size_ = 0;
};

class Event {
 public:
  enum class Use { kOrdering, kTiming };
  explicit Event(Use use = Use::kOrdering);

  operator cudaEvent_t() const { return event_.get(); }
  double milliseconds_since(const Event& earlier) const;

 private:
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> event_;
};

class Stream {
 public:
  /// When blocks of several streams are ready, those of the higher urgency start first.
  explicit Stream(int urgency = 0);

  operator cudaStream_t() const { return stream_.get(); }
  /// Later work here starts after all that `other` has been given so far. It can be captured.
  void wait_for(const Stream& other) const;
  void synchronize() const;

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_;
  Event progress_;
};

/// Work that is recorded once and launched as one.
class Graph {
 public:
  Graph() = default;
  /// Records what `enqueue` gives to `stream`, and to streams that fork from it and join it again.
  Graph(const Stream& stream, const std::function<void()>& enqueue);

  void launch(const Stream& stream) const;

 private:
  std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)> graph_{nullptr,
                                                                           cudaGraphExecDestroy};
};

/// Names a stretch of host time in Nsight's timelines.
class NvtxRange {
 public:
  explicit NvtxRange(const char* name);
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange();
};

}  // namespace mlbench::cuda
