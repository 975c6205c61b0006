#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "support/clock.h"
#include "support/files.h"
#include "support/text.h"

namespace mlbench {

using Environment = std::map<std::string, std::string>;

Environment current_environment();
/// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);
std::string host_name();
/// This node's name in its cluster, which need not be its host name.
std::string node_name();
std::string user_name();

/// A program to start. No shell is involved.
struct Command {
  Strings argv;
  Environment environment = current_environment();
  Path folder;                   ///< Empty: ours.
  const File* input = nullptr;   ///< Null: /dev/null.
  const File* output = nullptr;  ///< Null: ours.
  const File* errors = nullptr;  ///< Null: ours.
  /// A detached process has its own session and outlives us. Any other gets SIGTERM if we die.
  bool detached = false;
};

/// The executable that `command` would start, looked up as a shell would.
std::optional<Path> find_program(const Command& command);

struct ExitStatus {
  int code = 0;    ///< As a shell gives it: 128 + n after signal n.
  int signal = 0;  ///< 0 after a normal exit.

  bool ok() const { return code == 0; }
  std::string describe() const;
};

/// A child process. Unless it is detached, the destructor kills and reaps it.
class Process {
 public:
  /// Throws InputError if the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void send(int signal) const;
  /// Nothing if it still runs after `timeout`.
  std::optional<ExitStatus> wait_for(Seconds timeout);
  /// Sends SIGTERM, and SIGKILL after `grace`.
  ExitStatus terminate(Seconds grace);

 private:
  pid_t id_ = -1;
  bool detached_;
  std::optional<ExitStatus> status_;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Runs a command to its end, or ends it once `give_up` says so. Throws Error if that takes longer
/// than `timeout`.
Captured capture(Command command, Seconds timeout, std::string_view input = "",
                 const std::function<bool()>& give_up = {});

}  // namespace mlbench
