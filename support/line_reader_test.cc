#include "support/line_reader.h"

#include "support/process.h"
#include "support/testing.h"

namespace mlbench {
namespace {

Strings lines_of(const Path& path) {
  Strings lines;
  for (LineReader reader(path); const auto line = reader.next();) lines.emplace_back(*line);
  return lines;
}

TEST(LineReader, ReadsAnyLineEndingPlainOrGzipped) {
  const ScratchFolder folder;
  const std::string long_line(200'000, 'x');
  const std::string text = "a\r\n\n" + long_line + "\nlast";
  const Strings expected = {"a", "", long_line, "last"};
  const std::string zipped = capture({.argv = {"gzip"}}, Seconds(10), text).output;
  EXPECT_EQ(lines_of(folder.write("plain", text)), expected);
  EXPECT_EQ(lines_of(folder.write("zipped", zipped)), expected);

  const Path cut = folder.write("cut", zipped.substr(0, zipped.size() / 2));
  EXPECT_THAT(input_error_of([&] { lines_of(cut); }), testing::HasSubstr("damaged or cut off"));
}

TEST(LineReader, DeliversAnEndlessLineInPieces) {
  const ScratchFolder folder;
  LineReader reader(folder.write("long", std::string(LineReader::kLongestLine + 5, 'x') + "\nb\n"));
  EXPECT_EQ(reader.next()->size(), LineReader::kLongestLine);
  EXPECT_EQ(reader.next(), "xxxxx");
  EXPECT_EQ(reader.line_number(), 1);
  EXPECT_EQ(reader.next(), "b");
  EXPECT_EQ(reader.line_number(), 2);
}

}  // namespace
}  // namespace mlbench
