#include "support/process_tree.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "support/clock.h"
#include "support/error.h"
#include "support/files.h"
#include "support/kernel_files.h"
#include "support/text.h"

namespace mlbench {
namespace {

struct ProcessStatus {
  bool zombie;
  pid_t parent;
  int64_t start_ticks;
};

std::optional<ProcessStatus> read_status(int64_t id) {
  const std::string line = read_text(fmt::format("/proc/{}/stat", id));
  // The name, in parentheses, may hold anything; the fields that follow start with the third.
  const size_t name_end = line.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(line).substr(name_end + 2), ' ');
  if (fields.size() < 20) return std::nullopt;
  return ProcessStatus{.zombie = fields[0] == "Z",
                       .parent = static_cast<pid_t>(parse_integer(fields[1]).value_or(0)),
                       .start_ticks = parse_integer(fields[19]).value_or(0)};
}

std::vector<pid_t> children_except(const std::vector<pid_t>& spared) {
  std::vector<pid_t> children;
  for (const Path& entry : list_folder("/proc")) {
    const std::optional<int64_t> id = parse_integer(entry.filename().native());
    const bool wanted = id && std::find(spared.begin(), spared.end(), *id) == spared.end();
    const auto status = wanted ? read_status(*id) : std::nullopt;
    if (status && status->parent == getpid()) children.push_back(static_cast<pid_t>(*id));
  }
  return children;
}

}  // namespace

std::optional<int64_t> process_start_ticks(pid_t id) {
  const auto status = read_status(id);
  if (!status || status->zombie) return std::nullopt;
  return status->start_ticks;
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void kill_descendants(const std::vector<pid_t>& spared) {
  // Only our own children are signalled, as their ids cannot be reused before we reap them. Their
  // children then become ours. A process stuck in the kernel must not hold us for ever.
  constexpr Seconds kPatience(10);
  for (const Stopwatch waited; waited.elapsed() < kPatience;) {
    const std::vector<pid_t> children = children_except(spared);
    if (children.empty()) return;
    for (const pid_t child : children) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    for (const pid_t child : children) waitpid(child, nullptr, WNOHANG);
  }
  warn("some processes did not end when they were killed");
}

}  // namespace mlbench
