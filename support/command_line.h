#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/text.h"

namespace CLI {
class App;
}

namespace mlbench {

struct OptionDescription;

/// A command and its options. It wraps CLI11, whose header is too heavy to include in many files.
///
/// A name is written as in the help: "--size N", "-f,--follow", or "RUN" for a positional argument.
class CommandLine {
 public:
  using Action = std::function<int()>;

  CommandLine(const std::string& program, const std::string& summary);

  CommandLine add_subcommand(const std::string& name, const std::string& summary,
                             const Strings& examples);
  /// Leaves this command out of its parent's help.
  void hide();
  void set_examples(const Strings& examples);

  void add_flag(const std::string& name, bool& target, const std::string& help);
  /// An empty value leaves a number or boolean at its default, so that templates may pass one.
  void add_option(const std::string& name, std::string& target, const std::string& help);
  void add_option(const std::string& name, bool& target, const std::string& help);
  void add_option(const std::string& name, int& target, const std::string& help);
  void add_option(const std::string& name, int64_t& target, const std::string& help);
  void add_option(const std::string& name, double& target, const std::string& help);
  /// The numbers are separated by commas.
  void add_option(const std::string& name, std::vector<int64_t>& target, const std::string& help);
  /// An option that may be repeated, or a positional argument that takes all that remain.
  void add_option(const std::string& name, Strings& target, const std::string& help);
  void require(const std::string& name);

  /// What run() does when this command is the one given.
  void set_action(Action action);

  /// Supplies the values that the shell offers for options, in this command and all below it.
  void set_completer(
      std::function<Strings(const OptionDescription&, const Strings& typed)> completer);

  /// Parses the arguments after the program's name, and runs the action. Throws InputError on bad
  /// usage. `--help` and `--version` print and return 0. So do `--man-pages DIR`, which the build
  /// uses, and a last argument of `--complete`, with which shells ask about the word before it.
  int run(const Strings& arguments);

 private:
  struct Root;
  CommandLine(std::shared_ptr<Root> root, CLI::App* app) : root_(std::move(root)), app_(app) {}
  void add_value(const std::string& name, const std::string& help, const std::string& shown_default,
                 const std::function<void(const std::string&)>& store);

  std::shared_ptr<Root> root_;
  CLI::App* app_;
};

}  // namespace mlbench
