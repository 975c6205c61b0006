#include "harness/config/schema.h"

#include "support/testing.h"

namespace mlbench {
namespace {

TEST(Schema, TheReferenceHasEveryKeyWithItsDefault) {
  std::string reference;
  for (const Path& page : list_folder(MLBENCH_SOURCE_DIR "/docs")) {
    if (page.extension() == ".md") reference += read_file(page);
  }
  for (const KeySpec& spec : schema()) {
    std::string row = fmt::format("| `{}` |", replace_all(spec.key, "*", "NAME"));
    if (!spec.fallback.empty()) row += fmt::format(" `{}` |", spec.fallback);
    EXPECT_NE(reference.find(row), std::string::npos) << row;
  }
}

}  // namespace
}  // namespace mlbench
