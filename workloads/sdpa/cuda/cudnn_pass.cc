// The only file that includes cudnn-frontend, which takes long to compile.

#include "workloads/sdpa/cuda/cudnn_pass.h"

#include <cudnn_frontend.h>

#include "support/text.h"
#include "support/units.h"
#include "workloads/common/cuda/device.h"

namespace mlbench::sdpa {
namespace {

namespace fe = cudnn_frontend;
using Node = std::shared_ptr<fe::graph::Tensor_attributes>;

void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw Error("cuDNN: {}", cudnnGetErrorString(status));
}

std::string first_line_of(fe::error_t& result) {
  return std::string(trim(split(result.get_message(), '\n').front()));
}

void check(fe::error_t result) {
  if (result.is_bad()) throw Error("cuDNN: {}", first_line_of(result));
}

/// For the steps at which cuDNN says whether it has a kernel.
void check_support(fe::error_t result) {
  const fe::error_code_t code = result.get_code();
  if (code == fe::error_code_t::GRAPH_NOT_SUPPORTED ||
      code == fe::error_code_t::HEURISTIC_QUERY_FAILED ||
      code == fe::error_code_t::GRAPH_EXECUTION_PLAN_CREATION_FAILED) {
    throw Unsupported("cuDNN {}: {}", cudnn_version(), first_line_of(result));
  }
  check(std::move(result));
}

void check_gpu(const Problem& problem, Direction direction) {
  const bool fp8 = problem.type == Type::kFp8;
  const int generation = cuda::compute_capability() / 10;
  if (const int least = fp8 ? 9 : 8; generation < least)
    throw Unsupported("{} takes compute capability {}.0", problem.type_name(), least);
  // cuDNN 9.14 and 9.19 accept other lengths, and their wrong gradients would fail a sound GPU.
  if (fp8 && direction == Direction::kBackward && generation == 9 && problem.length % 64 != 0)
    throw Unsupported("on Hopper, cuDNN's fp8 gradients take a length that is a multiple of 64");
}

template <typename Attributes>
Attributes attributes_for(const Problem& problem) {
  Attributes attributes;
  attributes.set_name("attention").set_attn_scale(problem.softmax_scale());
  attributes.set_causal_mask(problem.causal);
  return attributes;
}

}  // namespace

class CudnnPass::Graph {
 public:
  Graph(const Problem& problem, Direction direction, const Tensors& tensors, cudaStream_t stream) {
    check_gpu(problem, direction);
    const bool fp8 = problem.type == Type::kFp8;
    cudnnHandle_t handle = nullptr;
    check(cudnnCreate(&handle));
    handle_.reset(handle);
    check(cudnnSetStream(handle, stream));

    graph_.set_io_data_type(fp8 ? fe::DataType_t::FP8_E4M3 : fe::DataType_t::BFLOAT16)
        .set_intermediate_data_type(fe::DataType_t::FLOAT)
        .set_compute_data_type(fe::DataType_t::FLOAT);
    if (direction == Direction::kForward) {
      fp8 ? add_fp8_forward(problem, tensors) : add_forward(problem, tensors);
    } else {
      fp8 ? add_fp8_backward(problem, tensors) : add_backward(problem, tensors);
    }
    build();
  }

  void enqueue() { check(graph_.execute(handle_.get(), pointers_, workspace_.data())); }

 private:
  void add_forward(const Problem& problem, const Tensors& t) {
    auto attributes = attributes_for<fe::graph::SDPA_attributes>(problem).set_generate_stats(true);
    const auto [out, log_sums] = graph_.sdpa(bind(t.q), bind(t.k), bind(t.v), attributes);
    bind(t.out, out);
    bind_log_sums(t, log_sums);
  }

  void add_backward(const Problem& problem, const Tensors& t) {
    const auto [d_q, d_k, d_v] = graph_.sdpa_backward(
        bind(t.q), bind(t.k), bind(t.v), bind(t.out), bind(t.d_out), bind_log_sums(t),
        attributes_for<fe::graph::SDPA_backward_attributes>(problem));
    bind(t.d_q, d_q);
    bind(t.d_k, d_k);
    bind(t.d_v, d_v);
  }

  void add_fp8_forward(const Problem& problem, const Tensors& t) {
    auto attributes =
        attributes_for<fe::graph::SDPA_fp8_attributes>(problem).set_generate_stats(true);
    const auto [out, log_sums, largest_weight, largest_out] =
        graph_.sdpa_fp8(bind(t.q), bind(t.k), bind(t.v), descale(t.q.scaling), descale(t.k.scaling),
                        descale(t.v.scaling), descale(t.forward_weights), scale(t.forward_weights),
                        scale(t.out.scaling), attributes);
    bind(t.out, out);
    bind_log_sums(t, log_sums);
    bind_scalar(t.forward_weights.largest(), largest_weight);
    bind_scalar(t.out.scaling.largest(), largest_out);
  }

  void add_fp8_backward(const Problem& problem, const Tensors& t) {
    const auto [d_q, d_k, d_v, largest_d_q, largest_d_k, largest_d_v, largest_d_score] =
        graph_.sdpa_fp8_backward(
            bind(t.q), bind(t.k), bind(t.v), bind(t.out), bind(t.d_out), bind_log_sums(t),
            descale(t.q.scaling), descale(t.k.scaling), descale(t.v.scaling),
            descale(t.out.scaling), descale(t.d_out.scaling), descale(t.backward_weights),
            descale(t.d_scores), scale(t.backward_weights), scale(t.d_q.scaling),
            scale(t.d_k.scaling), scale(t.d_v.scaling), scale(t.d_scores),
            attributes_for<fe::graph::SDPA_fp8_backward_attributes>(problem));
    bind(t.d_q, d_q);
    bind(t.d_k, d_k);
    bind(t.d_v, d_v);
    bind_scalar(t.d_q.scaling.largest(), largest_d_q);
    bind_scalar(t.d_k.scaling.largest(), largest_d_k);
    bind_scalar(t.d_v.scaling.largest(), largest_d_v);
    bind_scalar(t.d_scores.largest(), largest_d_score);
  }

  void build() {
    check_support(graph_.validate());
    check_support(graph_.build_operation_graph(handle_.get()));
    check_support(graph_.create_execution_plans({fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}));
    check_support(graph_.check_support());
    check(graph_.build_plans());
    int64_t bytes = 0;
    check(graph_.get_workspace_size(bytes));
    if (bytes > cuda::free_bytes()) {
      throw Unsupported("cuDNN's workspace takes {}, and {} is free", format_bytes(bytes),
                        format_bytes(cuda::free_bytes()));
    }
    workspace_ = cuda::Buffer<std::byte>(bytes);
  }

  /// Gives memory and a shape to an operation's output or, without one, to a new input.
  Node bind(void* memory, const std::vector<int64_t>& dims, const std::vector<int64_t>& strides,
            const Node& output) {
    if (output) output->set_output(true);
    Node node = output ? output : graph_.tensor(fe::graph::Tensor_attributes());
    const int64_t id = std::ssize(pointers_) + 1;
    node->set_uid(id).set_name(fmt::format("tensor{}", id)).set_dim(dims).set_stride(strides);
    pointers_[id] = memory;
    return node;
  }

  Node bind(const Tensor& tensor, const Node& output = nullptr) {
    const int64_t token = int64_t{tensor.heads} * tensor.dim;
    return bind(tensor.memory.data(), {tensor.batch, tensor.heads, tensor.length, tensor.dim},
                {tensor.length * token, tensor.dim, token, 1}, output);
  }

  Node bind_log_sums(const Tensors& t, const Node& output = nullptr) {
    const int64_t length = t.q.length;
    Node node = bind(t.log_sums.data(), {t.q.batch, t.q.heads, length, 1},
                     {t.q.heads * length, length, 1, 1}, output);
    node->set_data_type(fe::DataType_t::FLOAT);
    return node;
  }

  Node bind_scalar(float* memory, const Node& output = nullptr) {
    Node node = bind(memory, {1, 1, 1, 1}, {1, 1, 1, 1}, output);
    node->set_data_type(fe::DataType_t::FLOAT);
    return node;
  }

  Node scale(const Scaling& scaling) { return bind_scalar(scaling.scale()); }
  Node descale(const Scaling& scaling) { return bind_scalar(scaling.descale()); }

  std::unique_ptr<cudnnContext, cudnnStatus_t (*)(cudnnHandle_t)> handle_{nullptr, cudnnDestroy};
  fe::graph::Graph graph_;
  std::unordered_map<int64_t, void*> pointers_;
  cuda::Buffer<std::byte> workspace_;
};

CudnnPass::CudnnPass(const Problem& problem, Direction direction, const Tensors& tensors,
                     cudaStream_t stream)
    : graph_(std::make_unique<Graph>(problem, direction, tensors, stream)) {}

CudnnPass::~CudnnPass() = default;

void CudnnPass::enqueue() const { graph_->enqueue(); }

std::string cudnn_version() {
  const size_t version = cudnnGetVersion();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

}  // namespace mlbench::sdpa
