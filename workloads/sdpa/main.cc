// mlbench-sdpa: times cuDNN's attention on each GPU, and checks it against an fp32 reference.

#include <algorithm>

#include "support/error.h"
#include "workloads/common/gpu_survey.h"
#include "workloads/common/option_checks.h"
#include "workloads/sdpa/result.h"

#ifdef MLBENCH_HAVE_CUDNN
#include "workloads/sdpa/cuda/benchmark.h"
#endif

namespace mlbench::sdpa {
namespace {

struct Options {
  std::string types = "bf16,fp8";
  std::string masks = "causal";
  std::vector<int64_t> lengths = {8192};
  Problem shape = {.batch = 1, .heads = 64, .kv_heads = 8, .head_dim = 128};
  int repeats = 20;

  void add_to(CommandLine& line) {
    line.add_option("--types LIST", types, "bf16 and fp8");
    line.add_option("--masks LIST", masks, "causal and none");
    line.add_option("--lengths LIST", lengths, "Of the sequences");
    line.add_option("--batch N", shape.batch, "Sequences");
    line.add_option("--heads N", shape.heads, "Of the queries");
    line.add_option("--kv-heads N", shape.kv_heads, "Of the keys and values");
    line.add_option("--head-dim N", shape.head_dim, "Of the queries and keys");
    line.add_option("--value-dim N", shape.value_dim, "Of the values; 0 is the same");
    line.add_option("--repeats N", repeats, "Times whose median is taken");
  }

  /// Throws InputError.
  std::vector<Problem> problems() const {
    expect_range("batch", shape.batch, 1, 65536);
    expect_range("heads", shape.heads, 1, 4096);
    expect_range("kv_heads", shape.kv_heads, 1, shape.heads);
    if (shape.heads % shape.kv_heads != 0)
      throw InputError("kv_heads ({}) must divide heads ({})", shape.kv_heads, shape.heads);
    expect_range("head_dim", shape.head_dim, 1, 1024);
    expect_range("value_dim", shape.value_dim, 0, 1024);
    expect_range("repeats", repeats, 1, 10000);

    std::vector<Problem> all;
    Problem problem = shape;
    if (problem.value_dim == 0) problem.value_dim = problem.head_dim;
    for (const std::string& type : expect_choices("types", types, {"bf16", "fp8"})) {
      problem.type = type == "bf16" ? Type::kBf16 : Type::kFp8;
      for (const std::string& mask : expect_choices("masks", masks, {"causal", "none"})) {
        problem.causal = mask == "causal";
        for (const int64_t length : lengths) {
          expect_range("each of lengths", length, 2, 1 << 20);
          if (std::count(lengths.begin(), lengths.end(), length) > 1)
            throw InputError("lengths has {} twice", length);
          problem.length = static_cast<int>(length);
          all.push_back(problem);
        }
      }
    }
    return all;
  }
};

#ifdef MLBENCH_HAVE_CUDNN

void run_problems(Check& check, const Options& options, const std::vector<NodeGpu>& gpus) {
  if (check.ranks.total<uint64_t>(gpus.size()) == 0) return;
  if (!gpus.empty()) check.findings.provenance(describe_libraries(gpus.front().ordinal));
  check.findings.heading(column_names());
  for (const Problem& problem : options.problems()) {
    for (const NodeGpu& gpu : gpus) {
      const Place place{.node = check.nodes.own(), .gpu = gpu.index};
      try {
        note_result(check.findings, place, problem,
                    run_benchmark(gpu.ordinal, problem, options.repeats, check.pattern,
                                  [&] { check.watchdog.note_progress(); }));
      } catch (const Error& error) {
        throw Error("{}: {}", place.describe(), error.what());
      }
    }
    check.findings.print_lines();
    check.watchdog.note_progress();
  }
}

#endif

void run(Check& check, [[maybe_unused]] const Options& options) {
  GpuSurvey survey = survey_gpus(check);
#ifdef MLBENCH_HAVE_CUDNN
  run_problems(check, options, survey.own);
#else
  if (survey.why_none.empty()) survey.why_none = "this mlbench was built without cuDNN";
#endif
  if (!survey.why_none.empty() && check.nodes.leads())
    check.findings.skip("sdpa", survey.why_none, {.node = check.nodes.own()});
}

}  // namespace
}  // namespace mlbench::sdpa

int main(int argc, char** argv) {
  using namespace mlbench;
  sdpa::Options options;
  return check_main(
      {.name = "mlbench-sdpa",
       .summary = "Times cuDNN's attention on each GPU, and checks it against an fp32 reference.",
       .examples = {"mlbench-sdpa --masks causal,none --lengths 2048,8192,32768"},
       .add_options = [&](CommandLine& line) { options.add_to(line); },
       .validate = [&] { options.problems(); },
       .run = [&](Check& check) { sdpa::run(check, options); }},
      argc, argv);
}
