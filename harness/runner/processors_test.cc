#include "harness/runner/processors.h"

#include "support/testing.h"

namespace mlbench {
namespace {

std::string x86(const char* vendor, int family, int model, int stepping = 0) {
  return cpu_name(
      "x86_64",
      fmt::format("vendor_id\t: {}\ncpu family\t: {}\nmodel name\t: Any\nmodel\t\t: {}\n"
                  "stepping\t: {}\n",
                  vendor, family, model, stepping),
      "");
}

TEST(Processors, AreNamedByMicroarchitecture) {
  EXPECT_EQ(x86("AuthenticAMD", 23, 49), "x86_64/amd/zen2");
  EXPECT_EQ(x86("AuthenticAMD", 25, 1), "x86_64/amd/zen3");
  EXPECT_EQ(x86("AuthenticAMD", 25, 17), "x86_64/amd/zen4");
  EXPECT_EQ(x86("GenuineIntel", 6, 85, 7), "x86_64/intel/cascadelake");
  EXPECT_EQ(x86("GenuineIntel", 6, 143), "x86_64/intel/sapphirerapids");
  EXPECT_EQ(x86("GenuineIntel", 19, 1), "x86_64/intel/generic");
  const char* v2 = "CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n";
  EXPECT_EQ(cpu_name("aarch64", v2, ""), "aarch64/neoverse_v2");
  EXPECT_EQ(cpu_name("aarch64", v2, "jep106:036b:0241\n"), "aarch64/nvidia/grace");
  EXPECT_EQ(cpu_name("ppc64le", "", ""), "ppc64le/generic");
}

}  // namespace
}  // namespace mlbench
