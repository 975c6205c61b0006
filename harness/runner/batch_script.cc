#include "harness/runner/batch_script.h"

#include "harness/job/trial_step.h"
#include "harness/runner/script_logs.h"
#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench {
namespace {

/// Scripts find their siblings from `Command=` in `scontrol show job`, which names our job script,
/// and sbatch cannot be told otherwise. So the script gets an scontrol that names the script.
void stand_in_for_scontrol(const JobContext& context, Environment& environment) {
  const std::optional<Path> scontrol = find_program({.argv = {"scontrol"}});
  if (!scontrol) return;
  const Path job_script = context.directory().job_script(context.job());
  const Path folder = Path(job_script).replace_extension(".bin");
  fs::create_directories(folder);
  write_atomically(
      folder / "scontrol",
      fmt::format("#!/bin/bash\nours={}\ntheirs={}\ntext=$({} \"$@\")\nstatus=$?\n"
                  "[[ -z $text ]] || printf '%s\\n' \"${{text//\"$ours\"/\"$theirs\"}}\"\n"
                  "exit $status\n",
                  shell_quote("Command=" + job_script.string()),
                  shell_quote("Command=" + context.plan().settings.text("batch_script")),
                  shell_quote(scontrol->string())));
  fs::permissions(folder / "scontrol", fs::perms::owner_exec, fs::perm_options::add);
  environment["PATH"] = folder.string() + ':' + environment["PATH"];
}

/// A requeued job gets another, so that no earlier log is taken for a new one.
Path make_log_folder(const JobContext& context) {
  const Path parent = context.directory().path() / "logs";
  fs::create_directories(parent);
  for (int number = 0;; ++number) {
    Path folder = parent / std::to_string(number);
    if (fs::create_directory(folder)) return folder;
  }
}

}  // namespace

bool run_batch_script(const JobContext& context) {
  constexpr Seconds kGrace(10);
  const std::vector<int> trials = context.earlier().missing_trials();
  if (trials.empty()) return true;
  const Path folder = make_log_folder(context);
  Command command = context.plan().command("batch_script", context.directory().path(), trials[0]);
  command.argv = batch_script_argv(context.plan());
  command.environment["LOGDIR"] = folder;
  command.environment["NEXP"] = std::to_string(trials.size());
  command.environment["SLURM_SUBMIT_DIR"] = command.folder;
  // Many scripts give every trial the SEED that they find, and draw their own if there is none.
  if (context.plan().settings.find("seed")->origin.source == kRandomOrigin)
    command.environment.erase("SEED");
  stand_in_for_scontrol(context, command.environment);

  say("the batch script starts: " + shell_join(command.argv));
  ScriptLogs logs(context, folder, trials);
  Process script(command);
  while (!script.wait_for(Seconds(0.2)) && stop_signal() == 0) logs.look();
  const ExitStatus exit = script.terminate(kGrace);
  context.kill_leftovers();
  say("the batch script ended with " + exit.describe());

  // Such scripts swallow a step's failure, so they may end quietly in a job that is being ended.
  const std::string obstacle = context.write_obstacle();
  const bool stopped = context.is_being_ended();
  const int concluded = logs.finish(exit, stopped || !obstacle.empty());
  if (concluded == std::ssize(trials)) return true;
  if (stopped) return false;
  if (!obstacle.empty()) throw Error("{}", obstacle);
  throw Error("the batch script ended with {} after {} of {}, going by its $LOGDIR/*_<n>.log",
              exit.describe(), concluded, count_of(std::ssize(trials), "trial"));
}

}  // namespace mlbench
