// Tests of the hardware checks: peak rates, kinds of link, GPU pairs, checksums and error counters.

#include <random>

#include "harness/checks/advice.h"
#include "harness/checks/blame.h"
#include "harness/checks/bounds.h"
#include "harness/checks/checksums.h"
#include "harness/checks/health.h"
#include "harness/checks/outliers.h"
#include "harness/checks/peaks.h"
#include "harness/checks/strict.h"
#include "harness/checks/testing.h"

namespace mlbench::checks {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Measurements = std::vector<Measurement>;

constexpr const char* kH100 = "NVIDIA H100 80GB HBM3";

std::vector<Check> judge(Measurements measured, const std::string& yaml = "{}") {
  const Rules rules = rules_of(settings_from(yaml));
  add_peaks(measured);
  const std::vector<Metric> metrics = group_by_hardware(measured);
  std::vector<Check> checks = check_bounds(metrics, rules, Outcome::kFailed);
  for (Check& check : check_outliers(metrics, rules.outliers)) checks.push_back(std::move(check));
  return condense(checks);
}

Measurement matmul(double teraflops, const char* model = kH100) {
  return {"gpu_matmul", teraflops, "TFLOP/s", Better::kHigher, {"n1", "", 0}, model};
}

/// Simulates four nodes of four H100s. Each rate is `speed` times a real H100's, within about 2%.
Measurements h100_cluster(unsigned seed, double speed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(speed, 0.02 * speed);
  Measurements all;
  for (const auto& [name, healthy] : {std::pair("gpu_matmul", 751),
                                      {"gpu_memory", 3039},
                                      {"sdpa_bf16_causal_8192_forward", 652}}) {
    for (const std::string& node : node_names(4)) {
      for (int gpu = 0; gpu < 4; ++gpu) {
        all.push_back({name, healthy * noise(random), "", Better::kHigher, {node, "", gpu}, kH100});
      }
    }
  }
  return all;
}

TEST(Peaks, APartGetsTheEntryThatFitsItsNameBest) {
  const Peaks& peaks = Peaks::installed();
  EXPECT_EQ(peaks.of("memory", kH100), 3350);
  EXPECT_EQ(peaks.of("memory", "NVIDIA A100-SXM4-40GB"), 1555);
  EXPECT_EQ(peaks.of("memory", "NVIDIA GH200 144G HBM3e"), 4900);
  EXPECT_EQ(peaks.of("memory", "NVIDIA H100"), std::nullopt);
  EXPECT_EQ(peaks.of("bf16", "NVIDIA GB200"), 2500);
  EXPECT_EQ(peaks.of("link", "NVLink 5 x18"), 900);
  EXPECT_EQ(peaks.of("link", "EFA 100 Gb/s"), 12.5);
  EXPECT_NEAR(peaks.of("link", "PCIe Gen5 x16").value_or(0), 63, 0.1);
  EXPECT_EQ(peaks.of("bf16", "NVIDIA H100 80GB HBM3 MIG 1g.10gb"), std::nullopt);
  EXPECT_EQ(peaks.of("fp8", "NVIDIA A100-SXM4-80GB"), std::nullopt);
}

TEST(Peaks, HealthyClustersPass) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(titles(judge(h100_cluster(seed, 1))), IsEmpty()) << seed;
  }
}

TEST(Peaks, AClusterThatIsSlowEverywhereFailsOnEveryGpu) {
  const Strings failed = titles(judge(h100_cluster(0, 0.7)));
  EXPECT_EQ(failed.size(), 3 * 16);
  EXPECT_THAT(failed, testing::Each(testing::StartsWith("peak ")));
  EXPECT_THAT(titles(judge(h100_cluster(0, 0.7), "checks: {peaks: {enabled: false}}")), IsEmpty());
}

TEST(Peaks, ACheckSaysWhetherItIsCalibrated) {
  EXPECT_EQ(judge({matmul(526)})[0].detail,
            "526 TFLOP/s (53% of peak); minimum 600.8 (calibrated)");
  const Check other = judge({matmul(1200, "NVIDIA B200")})[0];
  EXPECT_EQ(other.detail, "1200 TFLOP/s (53% of peak); minimum 900 (not calibrated)");
  EXPECT_FALSE(other.failed());
  EXPECT_TRUE(judge({matmul(800, "NVIDIA B200")})[0].failed());

  Measurement attention = matmul(450, "NVIDIA H200 NVL");
  attention.name = "sdpa_bf16_causal_8192_forward";
  EXPECT_THAT(judge({attention})[0].detail, HasSubstr("not calibrated"));
}

TEST(Peaks, AHealthyH200PassesAndOneThatIsThirtyPercentSlowFails) {
  for (const auto& [name, healthy] : {std::pair("gpu_matmul", 733), {"gpu_memory", 4259}}) {
    Measurement measured = matmul(healthy, "NVIDIA H200");
    measured.name = name;
    EXPECT_FALSE(judge({measured})[0].failed()) << name;
    measured.value *= 0.7;
    EXPECT_TRUE(judge({measured})[0].failed()) << name;
  }
}

TEST(Peaks, ALinkOfSeveralPortsHasTheirPeakAndTheMinimumOfOne) {
  const Measurement link{"mpi_bandwidth", 300,          "GB/s",
                         Better::kHigher, {"n1", "n2"}, "InfiniBand 400 Gb/s x8"};
  EXPECT_EQ(judge({link})[0].detail, "300 GB/s (75% of peak); minimum 10 (not calibrated)");
}

TEST(Peaks, TheSitesOwnFiguresOutrankThem) {
  for (const char* yaml :
       {"checks: {references: {gpu_matmul: 530}}", "checks: {minimum: {gpu_matmul: 500}}",
        "checks: {peaks: {shares: {'gpu_*': 50%}}}"}) {
    EXPECT_THAT(titles(judge({matmul(526)}, yaml)), IsEmpty()) << yaml;
    EXPECT_EQ(titles(judge({matmul(400)}, yaml)).size(), 1) << yaml;
  }
}

TEST(Peaks, ASmallProblemOrAnUnknownPartIsNotJudged) {
  for (const auto& checks :
       {judge({matmul(9)}, "params: {gpu_matrix_size: 512}"), judge({matmul(9, "Some GPU")})}) {
    EXPECT_THAT(titles(checks, Outcome::kSkipped), ElementsAre("reference", "outlier"));
    EXPECT_THAT(titles(checks), IsEmpty());
  }
}

/// Returns measurements for both directions of each pair of one node's GPUs.
Measurements gpu_pairs(int gpus, const std::function<double(int, int)>& rate) {
  Measurements all;
  for (int from = 0; from < gpus; ++from) {
    for (int to = 0; to < gpus; ++to) {
      if (from == to) continue;
      all.push_back({"gpu_pair_bandwidth",
                     rate(from, to),
                     "GB/s",
                     Better::kHigher,
                     {"n1", "", from, to},
                     "NVLink 4 x18"});
    }
  }
  return all;
}

TEST(GpuPairs, OneBadLinkIsNamed) {
  const auto checks = judge(gpu_pairs(4, [](int a, int b) { return a + b == 5 ? 200 : 370; }));
  EXPECT_THAT(culprits_of(checks).gpus, ElementsAre(Place{"n1", "", 2, 3}));
  EXPECT_THAT(culprits_of(checks).nodes, ElementsAre("n1"));
  EXPECT_THAT(titles(checks), testing::Contains("outlier gpu_pair_bandwidth@n1 GPU 2 <-> GPU 3"));
}

TEST(GpuPairs, AGpuWhosePairsAreAllSlowTakesTheBlame) {
  const auto checks = judge(gpu_pairs(4, [](int a, int b) { return a == 1 || b == 1 ? 20 : 370; }));
  EXPECT_THAT(titles(checks), ElementsAre("peak gpu_pair_bandwidth@n1 GPU 1",
                                          "outlier gpu_pair_bandwidth@n1 GPU 1"));
}

TEST(KindsOfLink, AreNeverComparedWithEachOther) {
  // NVLink bridges join GPUs 0 and 1, and 2 and 3. The other pairs use PCIe.
  Measurements pairs = gpu_pairs(4, [](int a, int b) { return a / 2 == b / 2 ? 370 : 25; });
  for (Measurement& one : pairs) {
    if (one.value == 25) one.hardware = "PCIe Gen5 x16";
  }
  EXPECT_THAT(titles(judge(pairs)), IsEmpty());
  const auto checks = judge(pairs,
                            "checks: {references: {gpu_pair_bandwidth_on_pcie_gen5_x16: 25, "
                            "gpu_pair_bandwidth_on_nvlink_4_x18: 500}}");
  EXPECT_THAT(titles(checks), testing::Each(HasSubstr("gpu_pair_bandwidth_on_nvlink_4_x18")));
  EXPECT_EQ(titles(checks).size(), 4);
  EXPECT_THAT(advice_on(checks.front()), HasSubstr("nvidia-smi nvlink"));
}

/// Compares checksums on nodes of two GPUs. Each letter is one GPU's checksum, and a capital letter
/// marks a GPU of a second model.
std::vector<Check> compare_sums(std::string_view sums) {
  std::vector<Fact> facts;
  for (int i = 0; i < std::ssize(sums); ++i) {
    facts.push_back({"sum",
                     std::string(1, sums[i]),
                     {fmt::format("n{}", 1 + i / 2), "", i % 2},
                     sums[i] >= 'a' ? "H100" : "B200"});
  }
  return condense(check_checksums(facts, {}));
}

TEST(Checksums, AGpuThatDiffersFromItsModelIsNamed) {
  EXPECT_THAT(titles(compare_sums("aaaaXX")), IsEmpty());
  const auto checks = compare_sums("aaabXX");
  EXPECT_THAT(titles(checks), ElementsAre("checksum sum@n2 GPU 1"));
  EXPECT_EQ(checks[0].detail, "b, but 3 of the 4 H100 devices have a");
}

TEST(Checksums, WithoutAMajorityNoGpuIsBlamed) {
  const auto checks = compare_sums("aabc");
  EXPECT_THAT(titles(checks), ElementsAre("checksum sum"));
  EXPECT_THAT(checks[0].detail, HasSubstr("no value has a majority: n1 GPU 0 and 1 more have a"));
  EXPECT_THAT(culprits_of(checks).nodes, IsEmpty());
}

TEST(Checksums, ALoneGpuIsNotTested) { EXPECT_TRUE(compare_sums("a").at(0).is_untested()); }

TEST(Health, EachCounterFailsItsCheck) {
  const auto failures = [](const char* series, double growth) {
    return titles(check_health({{{"n1"}, "", {{series, growth}, {"infiniband_sent_bytes", 4e9}}}}));
  };
  struct Case {
    const char* series;
    double tolerated;
    double too_many;
    std::string check;
  };
  for (const Case& one : {Case{"gpu_xid_errors", 0, 1, "gpu_errors"},
                          {"gpu_ecc_uncorrected_errors", 0, 1, "gpu_errors"},
                          {"gpu_pcie_replays", 20, 500, "pcie_errors"},
                          {"gpu_nvlink_errors", 20, 500, "nvlink_errors"},
                          {"gpu_nvlink_recoveries", 0, 1, "nvlink_errors"},
                          {"gpu_c2c_errors", 20, 500, "c2c_errors"},
                          {"infiniband_link_downs", 0, 1, "adapter_errors"},
                          {"infiniband_symbol_errors", 20, 500, "adapter_errors"},
                          {"infiniband_timeouts", 20, 500, "adapter_errors"},
                          {"infiniband_receive_discards", 5000, 50'000, "adapter_errors"},
                          {"infiniband_retransmissions", 5000, 50'000, "adapter_errors"}}) {
    EXPECT_THAT(failures(one.series, one.tolerated), IsEmpty()) << one.series;
    EXPECT_THAT(failures(one.series, one.too_many), ElementsAre("health " + one.check + "@n1"));
  }
}

TEST(Strict, FailsWhatWasSkippedButNotWhatHadNoReference) {
  std::vector<Check> checks = {{"skip", "gpu", Outcome::kSkipped, {"n1"}, "there is none"},
                               {"skip", "infiniband", Outcome::kSkipped, {"n1"}},
                               {"reference", "", Outcome::kSkipped}};
  fail_untested(checks, {"infini*"});
  EXPECT_THAT(titles(checks), ElementsAre("untested gpu"));
  EXPECT_EQ(checks[0].detail, "there is none (n1)");
}

}  // namespace
}  // namespace mlbench::checks
