#include "harness/config/schema.h"

#include "support/testing.h"

namespace mlbench {
namespace {

TEST(Schema, TheReferenceHasEveryKeyWithItsDefault) {
  const std::string reference = read_file(MLBENCH_SOURCE_DIR "/docs/configuration.md");
  for (const KeySpec& spec : schema()) {
    std::string row = fmt::format("| `{}` |", replace_all(spec.key, "*", "NAME"));
    if (!spec.fallback.empty()) row += fmt::format(" `{}` |", spec.fallback);
    EXPECT_NE(reference.find(row), std::string::npos) << row;
  }
}

}  // namespace
}  // namespace mlbench
