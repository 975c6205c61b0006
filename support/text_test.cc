#include "support/text.h"

#include "support/process.h"
#include "support/testing.h"
#include "support/units.h"

namespace mlbench {
namespace {

TEST(Text, NumbersAreReadWholeAndInDecimal) {
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_integer("+7"), 7);
  EXPECT_EQ(parse_number("1e-3"), 0.001);
  for (const char* text : {"", "1x", "1.5", "+-1", "99999999999999999999"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_number("nan"), std::nullopt);
}

TEST(Text, AShellReadsQuotedWordsBackUnchanged) {
  const Strings words = {"plain", "", "a b", "it's", "$(true)", "line\nfeed", "*", "\\", "~"};
  const Captured printed =
      capture({.argv = {"sh", "-c", "printf '%s|' " + shell_join(words)}}, Seconds(10));
  EXPECT_EQ(printed.output, join(words, "|") + "|");
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  const Strings keys = {"nodes", "trials", "slurm.account"};
  EXPECT_EQ(did_you_mean("trails", keys), "; did you mean 'trials'?");
  EXPECT_EQ(did_you_mean("account", keys), "; did you mean 'slurm.account'?");
  EXPECT_EQ(did_you_mean("banana", keys), "");
}

TEST(Text, RecognisesUtf8) {
  EXPECT_TRUE(is_utf8("a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"));
  for (const char* text : {"\xe9", "\xc3", "\xc0\x80", "\xed\xa0\x80", "\x80"}) {
    EXPECT_FALSE(is_utf8(text));
  }
}

TEST(Units, PickTheirScale) {
  EXPECT_EQ(format_bytes(209.1e9), "209.1 GB");
  EXPECT_EQ(format_duration(4.24), "4.2 s");
  EXPECT_EQ(format_duration(59.99), "1 min 00 s");
  EXPECT_EQ(format_duration(7620), "2 h 07 min");
}

}  // namespace
}  // namespace mlbench
