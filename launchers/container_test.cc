#include "launchers/container.h"

#include "launchers/slurm_options.h"
#include "support/testing.h"

namespace mlbench {
namespace {

using testing::HasSubstr;

Command in_pyxis(const std::string& source) {
  const Container container{.runtime = "pyxis",
                            .image = "/i/a.sqsh",
                            .mounts = {{source, "/data", true}, {"/r", "/results"}},
                            .workdir = "/w",
                            .variables = {{"A", "1,2"}, {"LINES", "a\nb"}, {"SEED", "7"}}};
  return container_step(container, *make_launcher("slurm"), {}, {.argv = {"./run"}});
}

TEST(Container, PyxisGetsItsDocumentedOptions) {
  const Command step = in_pyxis("/d");
  EXPECT_THAT(shell_join(step.argv),
              testing::EndsWith(" --container-image=/i/a.sqsh --no-container-mount-home "
                                "--container-remap-root --container-writable "
                                "--container-mounts=/d:/data:ro,/r:/results "
                                "--container-workdir=/w --container-env=A,SEED ./run"));
  EXPECT_EQ(step.environment.at("LINES"), "a\nb");
}

TEST(Container, PyxisRefusesPathsThatItWouldSplitOrEvaluate) {
  for (const char* path : {"/a,b", "/a:b", "/a b", "/$(a)", "/a\"b", "/a\nb"}) {
    EXPECT_THAT(input_error_of([&] { in_pyxis(path); }), HasSubstr("pyxis cannot mount")) << path;
  }
}

TEST(Container, AMountIsReadFromTheRight) {
  const Mount mount = parse_mount("/a:b:/c:ro").value();
  EXPECT_EQ(Strings({mount.source, mount.target}), Strings({"/a:b", "/c"}));
  EXPECT_TRUE(mount.read_only);
  for (const char* text : {"/a", "/a:b", ":/b", "/a:/b:rx"})
    EXPECT_FALSE(parse_mount(text)) << text;
}

TEST(SlurmOptions, DirectivesEndAtTheFirstCommand) {
  const Strings words = directive_words(directives_in(
      "#!/bin/bash\n\n#SBATCH -N2 # two\n##SBATCH -N3\n#SBATCH --time '1:00' -J \"a #b\"\nset -e\n"
      "#SBATCH -N4\n"));
  EXPECT_EQ(find_option(words, "nodes", "N"), "2");
  EXPECT_EQ(find_option(words, "time", "t"), "1:00");
  EXPECT_EQ(find_option(words, "job-name", "J"), "a #b");
}

TEST(SlurmOptions, TheUsersGpusAndDependencyAreKept) {
  const LaunchSettings settings{.gpus_per_node = 8,
                                .slurm = {.sbatch_options = {"--gres=gpu:8", "-d", "afterok:1"}}};
  const std::string command = shell_join(sbatch_command(settings, {.after = {{"c", "2"}}}));
  EXPECT_THAT(command, testing::Not(HasSubstr("--gpus-per-node")));
  EXPECT_THAT(command, HasSubstr("--dependency=afterok:1,afterany:2"));
}

}  // namespace
}  // namespace mlbench
