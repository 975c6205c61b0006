#include "workloads/common/cuda/gemm.h"

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "support/error.h"

namespace mlbench::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error("cuBLASLt: {}", cublasLtGetStatusString(status));
}

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

template <typename Handle, typename Create, typename... Arguments>
Owned<Handle> create(Create make, cublasStatus_t (*destroy)(Handle), Arguments... arguments) {
  Handle handle = nullptr;
  check(make(&handle, arguments...));
  return {handle, destroy};
}

/// cuBLASLt stores by column, so it sees each of our matrices transposed.
Owned<cublasLtMatrixLayout_t> layout_of(const Matrix& matrix) {
  const cudaDataType type = matrix.element == Element::kBf16 ? CUDA_R_16BF : CUDA_R_32F;
  return create(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type, matrix.columns,
                matrix.rows, matrix.stride);
}

/// One shape of product, which cuBLASLt computes as transpose(result) = transpose(b) transpose(a).
struct Plan {
  Plan(const Matrix& a, const Matrix& b, const Matrix& result, GemmEpilogue epilogue)
      : operation(create(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F,
                         CUDA_R_32F)),
        first(layout_of(b)),
        second(layout_of(a)),
        output(layout_of(result)) {
    set(CUBLASLT_MATMUL_DESC_TRANSA, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    const uint32_t steps =
        (epilogue.bias ? CUBLASLT_EPILOGUE_BIAS : 0) | (epilogue.relu ? CUBLASLT_EPILOGUE_RELU : 0);
    if (steps != 0) set(CUBLASLT_MATMUL_DESC_EPILOGUE, steps);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, epilogue.bias);
  }

  template <typename Value>
  void set(cublasLtMatmulDescAttributes_t attribute, const Value& value) {
    check(cublasLtMatmulDescSetAttribute(operation.get(), attribute,
                                         static_cast<const void*>(&value), sizeof value));
  }

  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> first;
  Owned<cublasLtMatrixLayout_t> second;
  Owned<cublasLtMatrixLayout_t> output;
  cublasLtMatmulAlgo_t algorithm{};
};

/// Launches are replayed from a graph, so that the host's pace does not hide a short kernel's.
double milliseconds_of(const std::function<void(cudaStream_t)>& launch) {
  constexpr int kLaunches = 8;
  const Stream stream;
  launch(stream);
  const Graph graph(stream, [&] {
    for (int i = 0; i < kLaunches; ++i) launch(stream);
  });
  const Event start(Event::Use::kTiming);
  const Event stop(Event::Use::kTiming);
  double least = std::numeric_limits<double>::max();
  for (int repeat = 0; repeat < 3; ++repeat) {
    cuda::check(cudaEventRecord(start, stream));
    graph.launch(stream);
    cuda::check(cudaEventRecord(stop, stream));
    least = std::min(least, stop.milliseconds_since(start) / kLaunches);
  }
  return least;
}

}  // namespace

class Gemm::Plans {
 public:
  void multiply(const Matrix& a, const Matrix& b, const Matrix& result, cudaStream_t stream,
                GemmEpilogue epilogue) {
    // Products on different streams may run at once.
    Buffer<std::byte>& workspace = workspaces_[stream];
    if (workspace.size() == 0) workspace = Buffer<std::byte>(kWorkspaceBytes);

    const Shape shape = {a.rows,
                         a.columns,
                         a.stride,
                         a.transposed,
                         size_of(a.element),
                         b.rows,
                         b.columns,
                         b.stride,
                         b.transposed,
                         size_of(result.element),
                         result.stride,
                         epilogue.accumulate,
                         epilogue.bias != nullptr,
                         epilogue.relu};
    const auto [entry, is_new] = by_shape_.try_emplace(shape, a, b, result, epilogue);
    Plan& plan = entry->second;
    plan.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, epilogue.bias);
    const auto launch = [&](cudaStream_t on) {
      const float alpha = 1;
      const float beta = epilogue.accumulate ? 1 : 0;
      check(cublasLtMatmul(handle_.get(), plan.operation.get(), &alpha, b.data, plan.first.get(),
                           a.data, plan.second.get(), &beta, result.data, plan.output.get(),
                           result.data, plan.output.get(), &plan.algorithm, workspace.data(),
                           kWorkspaceBytes, on));
    };
    if (is_new) {
      // A small product takes the first candidate, which keeps its bits the same from run to run.
      constexpr double kLeastWorthTiming = 3e7;
      const double multiplies = 1.0 * a.rows * a.columns * result.columns;
      choose_algorithm(plan, multiplies < kLeastWorthTiming ? 1 : 16, launch);
    }
    launch(stream);
  }

 private:
  using Shape = std::array<int, 14>;

  void choose_algorithm(Plan& plan, int most,
                        const std::function<void(cudaStream_t)>& launch) const {
    const auto preference = create(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
    check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                               CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &kWorkspaceBytes, sizeof kWorkspaceBytes));
    // The other schemes would add up partial sums in 16 bits, or in no fixed order.
    const uint32_t reduction = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                               CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                               &reduction, sizeof reduction));
    std::vector<cublasLtMatmulHeuristicResult_t> candidates(most);
    int found = 0;
    check(cublasLtMatmulAlgoGetHeuristic(handle_.get(), plan.operation.get(), plan.first.get(),
                                         plan.second.get(), plan.output.get(), plan.output.get(),
                                         preference.get(), most, candidates.data(), &found));
    if (found == 0) throw Error("cuBLASLt has no kernel for one of the model's products");

    cuda::check(cudaDeviceSynchronize());
    std::vector<double> times(found);
    for (int i = 0; found > 1 && i < found; ++i) {
      plan.algorithm = candidates[i].algo;
      times[i] = milliseconds_of(launch);
    }
    plan.algorithm = candidates[std::min_element(times.begin(), times.end()) - times.begin()].algo;
  }

  Owned<cublasLtHandle_t> handle_ = create(cublasLtCreate, cublasLtDestroy);
  std::map<Shape, Plan> by_shape_;
  std::map<cudaStream_t, Buffer<std::byte>> workspaces_;
};

Gemm::Gemm() : plans_(std::make_unique<Plans>()) {}
Gemm::~Gemm() = default;

void Gemm::multiply(const Matrix& a, const Matrix& b, const Matrix& result, cudaStream_t stream,
                    GemmEpilogue epilogue) {
  plans_->multiply(a, b, result, stream, epilogue);
}

}  // namespace mlbench::cuda
