#include "support/command_line.h"

#include "support/testing.h"

namespace mlbench {
namespace {

using testing::HasSubstr;

class Parsing : public testing::Test {
 protected:
  Parsing() {
    CommandLine command = line_.add_subcommand("submit", "", {});
    command.add_option("--name TEXT", name_, "");
    command.add_option("--count N", count_, "");
    command.add_option("--tag TAG", tags_, "");
    command.add_option("PATH", paths_, "");
    command.set_action([] { return 7; });
  }

  std::string error(const Strings& arguments) {
    return input_error_of([&] { line_.run(arguments); });
  }

  CommandLine line_{"program", ""};
  std::string name_ = "default";
  int count_ = 3;
  Strings tags_;
  Strings paths_;
};

TEST_F(Parsing, AnEmptyValueTakesNothingFromTheNextArgument) {
  EXPECT_EQ(line_.run({"submit", "--name=", "--count=", "--tag=x"}), 7);
  EXPECT_EQ(name_, "");
  EXPECT_EQ(count_, 3);
  EXPECT_EQ(tags_, Strings({"x"}));
}

TEST_F(Parsing, RepeatedValuesArriveAsTyped) {
  line_.run({"submit", "--tag", "[a,b]", "one", "--tag", "c d", "two,three", "--count", "010"});
  EXPECT_EQ(tags_, Strings({"[a,b]", "c d"}));
  EXPECT_EQ(paths_, Strings({"one", "two,three"}));
  EXPECT_EQ(count_, 10);
}

TEST_F(Parsing, SuggestsWhatWasMeant) {
  EXPECT_THAT(error({"sumbit"}), HasSubstr("did you mean 'submit'?"));
  EXPECT_THAT(error({"submit", "--cuont=1"}), HasSubstr("did you mean '--count'?"));
  EXPECT_THAT(error({"submit", "--count=x"}), HasSubstr("--count takes a whole number, not 'x'"));
}

}  // namespace
}  // namespace mlbench
