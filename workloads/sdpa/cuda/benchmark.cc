#include "workloads/sdpa/cuda/benchmark.h"

#include <thread>

#include "support/clock.h"
#include "support/statistics.h"
#include "support/units.h"
#include "workloads/common/cuda/device.h"
#include "workloads/sdpa/cuda/cudnn_pass.h"
#include "workloads/sdpa/cuda/kernels.h"
#include "workloads/sdpa/cuda/reference.h"

namespace mlbench::sdpa {
namespace {

/// Written before each repeat, to clear the L2 cache.
constexpr int64_t kFlushBytes = 256 << 20;
/// The gradients' scales depend on that of the scores' gradient, so it takes two to settle them.
constexpr int kWarmUps = 3;
/// Earlier work, such as the last reference, keeps a GPU at its power cap for a moment.
constexpr Seconds kRest(0.5);

struct Interval {
  cuda::Event start{cuda::Event::Use::kTiming};
  cuda::Event stop{cuda::Event::Use::kTiming};
};

PassResult time_pass(const Problem& problem, Direction direction, Tensors& tensors, int repeats,
                     const std::function<void()>& on_progress) try {
  const cuda::Stream stream;
  const cuda::Buffer<std::byte> flush(kFlushBytes);
  const CudnnPass pass(problem, direction, tensors, stream);
  const bool forward = direction == Direction::kForward;
  const std::vector<Tensor*> outputs =
      forward ? std::vector{&tensors.out} : std::vector{&tensors.d_q, &tensors.d_k, &tensors.d_v};

  for (int i = 0; i < kWarmUps; ++i) {
    pass.enqueue();
    stream.synchronize();
    on_progress();
    if (problem.type != Type::kFp8) continue;
    for (Tensor* output : outputs) output->scaling.adapt();
    if (!forward) tensors.d_scores.adapt();
  }
  for (const Tensor* output : outputs)  // All ones is NaN in both types.
    cuda::check(cudaMemsetAsync(output->memory.data(), 0xff, output->memory.bytes(), stream));

  std::this_thread::sleep_for(kRest);

  // All is queued before any is awaited, so that the host's pace does not count.
  const std::vector<Interval> intervals(repeats);
  for (const Interval& interval : intervals) {
    cuda::check(cudaMemsetAsync(flush.data(), 0, flush.bytes(), stream));
    cuda::check(cudaEventRecord(interval.start, stream));
    pass.enqueue();
    cuda::check(cudaEventRecord(interval.stop, stream));
    on_progress();
  }
  std::vector<double> times;
  for (const Interval& interval : intervals) {
    times.push_back(interval.stop.milliseconds_since(interval.start));
    on_progress();
  }
  return {.milliseconds = median_of(times)};
} catch (const Unsupported& refusal) {
  return {.why_skipped = refusal.what()};
}

}  // namespace

Result time_passes(const Problem& problem, Tensors& tensors, int repeats, Pattern pattern,
                   const std::function<void()>& on_progress) {
  uint32_t branch = 0;
  for (const Tensor* input : {&tensors.q, &tensors.k, &tensors.v, &tensors.d_out})
    fill_normal(*input, pattern.fork(branch++), nullptr);
  cuda::check(cudaDeviceSynchronize());
  const PassResult forward = time_pass(problem, Direction::kForward, tensors, repeats, on_progress);
  if (!forward.ran()) return {forward, forward};
  return {forward, time_pass(problem, Direction::kBackward, tensors, repeats, on_progress)};
}

Result run_benchmark(int ordinal, const Problem& problem, int repeats, Pattern pattern,
                     const std::function<void()>& on_progress) {
  cuda::check(cudaSetDevice(ordinal));
  const double needed = Tensors::bytes_for(problem) + reference_bytes(problem) + kFlushBytes;
  if (needed > cuda::free_bytes()) {
    const PassResult skipped{.why_skipped = fmt::format("it takes {} of GPU memory, and {} is free",
                                                        format_bytes(needed),
                                                        format_bytes(cuda::free_bytes()))};
    return {skipped, skipped};
  }
  Tensors tensors(problem);
  Result result = time_passes(problem, tensors, repeats, pattern, on_progress);
  if (!result.forward.ran()) return result;
  const Errors errors = compare_with_reference(problem, tensors, on_progress);
  result.forward.error = errors.forward;
  result.backward.error = errors.backward;
  return result;
}

std::map<std::string, std::string> describe_libraries(int ordinal) {
  cuda::check(cudaSetDevice(ordinal));
  std::map<std::string, std::string> versions = cuda::describe_gpu();
  versions["cudnn"] = cudnn_version();
  return versions;
}

}  // namespace mlbench::sdpa
