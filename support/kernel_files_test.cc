#include "support/kernel_files.h"

#include "support/testing.h"

namespace mlbench {
namespace {

TEST(KernelFiles, AFieldIsFoundByItsWholeName) {
  constexpr std::string_view kText = "model name\t: A: B\nmodel\t\t: 49\nmodel\t\t: 50\n";
  EXPECT_EQ(field_in(kText, "model"), "49");
  EXPECT_EQ(field_in(kText, "model name"), "A: B");
  EXPECT_EQ(field_in(kText, "name"), "");
}

TEST(KernelFiles, SizesAreInKibibytes) {
  constexpr std::string_view kText = "Node 2 Active:  9 kB\nNode 2 Active(file):    3 kB\n";
  EXPECT_EQ(bytes_in_field(kText, "Node 2 Active(file)"), 3072);
  EXPECT_EQ(bytes_in_field(kText, "Node 2 MemFree"), std::nullopt);
}

TEST(KernelFiles, WhatIsAbsentOrNoNumberIsNothing) {
  const ScratchFolder folder;
  EXPECT_EQ(read_integer(folder.write("limit", "4096\n")), 4096);
  EXPECT_EQ(read_integer(folder.write("limit", "max\n")), std::nullopt);
  EXPECT_EQ(read_text(folder.path() / "absent"), "");
}

}  // namespace
}  // namespace mlbench
