#include "harness/runner/split_trial.h"

#include "harness/checks/rounds.h"
#include "harness/job/trial_checks.h"
#include "harness/job/trial_step.h"
#include "harness/runner/concurrent_steps.h"
#include "support/error.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench {
namespace {

using checks::Outcome;
using checks::Place;

/// Keeps a hung node from costing a whole `trial_time` in every round.
class HangWatch {
 public:
  bool is_hung(const std::string& node) const { return strikes(node) >= 2; }

  /// A second hang in a row counts only with a peer that has none, or either might be at fault.
  void note(const Place& pair, bool hung) {
    const int of_node = strikes(pair.node);
    const int of_peer = strikes(pair.peer);
    strikes_[pair.node] = hung ? of_node + (of_node == 0 || of_peer == 0 ? 1 : 0) : 0;
    strikes_[pair.peer] = hung ? of_peer + (of_node == 0 || of_peer == 0 ? 1 : 0) : 0;
  }

 private:
  int strikes(const std::string& node) const {
    return strikes_.contains(node) ? strikes_.at(node) : 0;
  }

  std::map<std::string, int> strikes_;
};

/// srun exits with 0 if the only tasks still at work were on a node that failed.
std::string node_lost_by(const Path& log) {
  std::string node;
  const auto take = [&](const checks::Match& match) {
    node = match.group;
    return false;
  };
  checks::search_log(log, {{checks::Pattern(R"(srun: error: Node failure on (\S+))"), true, take}});
  return node;
}

class SplitTrial {
 public:
  SplitTrial(const JobContext& context, Attempt& attempt, bool caches_cleared)
      : context_(context), attempt_(attempt), caches_cleared_(caches_cleared) {}

  Verdict run(const checks::Admission& admission) {
    const Plan& plan = context_.plan();
    const auto rounds =
        plan.settings.text("scope") == "pair"
            ? checks::pair_rounds(admission.nodes, plan.settings.integer("pair_rounds").value())
            : checks::node_rounds(admission.nodes);
    steps_ = admission.left_out;
    if (rounds.empty() && !admission.nodes.empty()) {
      steps_.push_back({{admission.nodes[0]}, Outcome::kSkipped, "no peer is left"});
    }
    attempt_.exit_code = 0;
    fs::create_directories(context_.directory().step_folder(attempt_));
    for (const checks::Round& round : rounds) {
      const bool all_passed = run_round(round);
      if (std::string obstacle = context_.write_obstacle(); !obstacle.empty()) {
        return {state::kInterrupted, obstacle};
      }
      if (context_.asked_to_stop() || (!all_passed && context_.is_being_ended())) {
        return {state::kInterrupted};
      }
    }
    for (const std::string& node : admission.nodes) {
      if (hangs_.is_hung(node)) {
        steps_.push_back({{node}, Outcome::kFailed, "it hung with two peers in a row"});
      }
    }
    return check_steps(plan, context_.directory(), attempt_, steps_);
  }

 private:
  LoggedCommand step_on(const Place& place) const {
    Plan part = context_.plan();
    part.step_nodes = {place.node};
    if (place.is_link()) part.step_nodes.push_back(place.peer);
    const RunDirectory& run = context_.directory();
    return {trial_step(part, run.path(), attempt_.trial, caches_cleared_),
            run.step_folder(attempt_) / (join(part.step_nodes, "+") + ".log")};
  }

  Verdict judge(const StepEnd& end, const Path& log) const {
    if (end.overran) return context_.overran();
    // A signal to all of the job's processes may reach us after it has ended the step.
    if (end.exit.code > 128 && attempt_.exit_code == 0) sleep_unless_stopped(Seconds(1));
    return context_.judge(end.exit, mllog::summarize(log));
  }

  /// Returns whether every step passed.
  bool run_round(checks::Round round) {
    std::erase_if(round, [&](const Place& place) {
      return hangs_.is_hung(place.node) || hangs_.is_hung(place.peer);
    });
    std::vector<LoggedCommand> commands;
    for (const Place& place : round) commands.push_back(step_on(place));
    if (commands.empty()) return true;
    say(fmt::format("trial {} starts {}, such as: {}", attempt_.trial,
                    count_of(std::ssize(round), "step"), shell_join(commands[0].command.argv)));
    const auto ends = run_together(commands, Seconds(context_.plan().trial_seconds()));
    context_.kill_leftovers();

    bool all_passed = true;
    for (size_t i = 0; i < round.size(); ++i) {
      const Path& log = commands[i].log;
      Verdict verdict = judge(ends[i], log);
      if (round[i].is_link()) hangs_.note(round[i], ends[i].overran);
      if (const std::string lost = node_lost_by(log);
          !lost.empty() && (lost == round[i].node || lost == round[i].peer)) {
        verdict = {state::kFailed, "Slurm lost the node"};
        round[i] = {lost};
      }
      const bool passed = verdict.state == state::kSucceeded;
      all_passed &= passed;
      if (attempt_.exit_code == 0) attempt_.exit_code = ends[i].exit.code;
      steps_.push_back({round[i], passed ? Outcome::kPassed : Outcome::kFailed, verdict.reason, log,
                        log.lexically_relative(context_.directory().path())});
      copy_to_result(steps_.back());
    }
    return all_passed;
  }

  void copy_to_result(const checks::Step& step) const {
    constexpr uintmax_t kLargestCopy = uintmax_t{16} << 20;
    const uintmax_t size = fs::file_size(step.log);
    std::string text = size <= kLargestCopy ? read_file(step.log)
                                            : fmt::format("({}; not copied)", format_bytes(size));
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    try {
      File::open_to_append(context_.directory().result_file(attempt_.trial))
          .write(fmt::format("==> {} <==\n{}", step.log_name, text));
    } catch (const Error& error) {
      say(error.what());  // run() finds out whether the disk is full.
    }
  }

  const JobContext& context_;
  Attempt& attempt_;
  bool caches_cleared_;
  std::vector<checks::Step> steps_;
  HangWatch hangs_;
};

}  // namespace

Verdict run_split_trial(const JobContext& context, const checks::Admission& admission,
                        Attempt& attempt, bool caches_cleared) {
  return SplitTrial(context, attempt, caches_cleared).run(admission);
}

}  // namespace mlbench
