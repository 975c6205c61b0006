#include "harness/runner/survey.h"

#include <algorithm>

#include "harness/checks/findings_file.h"
#include "harness/checks/rounds.h"
#include "harness/config/references.h"
#include "harness/job/trial_step.h"
#include "harness/runner/concurrent_steps.h"
#include "launchers/hostlist.h"
#include "support/error.h"

namespace mlbench {
namespace {

constexpr Seconds kPatience(30);
/// An image may first have to be pulled or unpacked.
constexpr Seconds kPatienceWithImage(600);

/// In the shell, as it must also run in a user's container. Launchers look in the workdir too.
constexpr const char* kLoadScript = R"sh(
tell() { printf 'mlbench-survey\t%s\t%s\t%s\t%s\n' "$SLURMD_NODENAME" "$1" "$program" "$2"; }
for program; do
  case $program in */*) file=$program ;; *) file=$(command -v -- "$program") || file=./$program ;; esac
  case $file in */*) ;; *) tell present; continue ;; esac
  if [ ! -e "$file" ]; then
    tell absent
    continue
  elif [ -d "$file" ] || [ ! -x "$file" ]; then
    tell problem "$file is not executable"
  elif command -v ldd >/dev/null; then
    LC_ALL=C ldd "$file" 2>&1 | while read -r line; do
      case $line in *'not found'* | *'error while loading'*) tell problem "$line" ;; esac
    done
  fi
  tell present
done)sh";

Strings load_command(const Strings& programs) {
  Strings argv = {"/bin/sh", "-c", kLoadScript, "sh"};
  append(argv, programs);
  return programs.empty() ? Strings() : argv;
}

/// Whether the trial's step may have files or variables that ours has not.
bool step_differs(const Settings& settings) {
  for (const std::string& option : settings.list("slurm.srun_options")) {
    for (const char* start : {"--container", "--bcast", "--multi-prog", "--export", "--chdir", "-D",
                              "--prolog", "--task-prolog"}) {
      if (option.starts_with(start)) return true;
    }
  }
  return !settings.text("container.image").empty() || !settings.text("batch_script").empty() ||
         !settings.text("hooks.before_trial").empty();
}

class Surveyor {
 public:
  explicit Surveyor(const JobContext& context)
      : context_(context),
        plan_(context.plan()),
        run_(context.directory().path()),
        trial_(context.earlier().missing_trials().at(0)) {
    const std::string nodes = context.launcher().allocated_nodes();
    for (const std::string& node : expand_hostlist(nodes)) surveys_.push_back({node});
    if (!plan_.settings.is_true("checks.load") && !plan_.settings.is_true("optional")) return;
    programs_ = plan_.expanded("checks.programs", run_, trial_);
    std::erase(programs_, "");
    if (programs_.empty() && !step_differs(plan_.settings)) {
      programs_ = {plan_.expanded("command", run_, trial_).at(0)};
    }
    for (std::string& program : programs_) program = with_our_programs(program);
  }

  std::vector<checks::NodeSurvey> survey() {
    ask({on_host({})}, kPatience);
    // One node that cannot start its task may take the others' with it.
    for (const checks::Round& round : checks::node_rounds(silent_nodes())) {
      std::vector<Command> alone;
      for (const checks::Place& place : round) alone.push_back(on_host({place.node}));
      if (surveys_.size() > 1) ask(alone, kPatience);
    }
    if (in_container() && !programs_.empty()) ask({inside_container()}, kPatienceWithImage);
    return surveys_;
  }

 private:
  bool in_container() const { return !plan_.settings.text("container.image").empty(); }

  Command on_host(const Strings& nodes) const {
    Plan part = plan_;
    part.step_nodes = nodes;
    Command command = plan_.command("command", run_, trial_);
    if (!fs::is_directory(command.folder)) command.folder.clear();
    Strings argv = {program_folder() / "mlbench-node", "survey",
                    plan_.settings.text("gpus_per_node")};
    if (!in_container()) append(argv, load_command(programs_));
    command.argv =
        context_.launcher().step_command(part.launch_settings(), Spread::kOncePerNode, argv);
    return command;
  }

  Command inside_container() const {
    Plan part = plan_;
    part.settings.set("command", literal_list(load_command(programs_)));
    part.settings.set("ranks_per_node", {{"1"}});
    part.settings.erase("container.scratch");
    for (const checks::NodeSurvey& node : surveys_) {
      if (!node.cpu.empty()) part.step_nodes.push_back(node.node);
    }
    return trial_step(part, run_, trial_);
  }

  Strings silent_nodes() const {
    Strings nodes;
    for (const checks::NodeSurvey& node : surveys_) {
      if (node.cpu.empty()) nodes.push_back(node.node);
    }
    return nodes;
  }

  void ask(const std::vector<Command>& commands, Seconds patience) {
    if (context_.asked_to_stop()) return;
    const Path log = context_.directory().survey_log(context_.job());
    std::vector<LoggedCommand> steps;
    for (const Command& command : commands) steps.push_back({command, log});
    try {
      run_together(steps, patience);
    } catch (const Error& error) {
      say(fmt::format("the nodes cannot be surveyed: {}", error.what()));
    }
    const std::string answers = try_read_file(log).value_or("");
    fs::remove(log);
    for (const std::string_view line : split(answers, '\n')) {
      if (!take_answer(line) && !line.empty()) say(line);
    }
  }

  /// A line is "mlbench-survey NODE VERB SUBJECT TEXT" with tabs, perhaps after a label of srun's.
  bool take_answer(std::string_view line) {
    const auto fields = split(line, '\t');
    if (fields.size() < 5 || !fields[0].ends_with("mlbench-survey")) return false;
    const auto node = std::find_if(surveys_.begin(), surveys_.end(), [&](const auto& survey) {
      return survey.node == fields[1] || surveys_.size() == 1;
    });
    if (node == surveys_.end()) return false;
    if (fields[2] == "processors") {
      node->cpu = fields[3];
      node->accelerator = fields[4];
      return true;
    }
    checks::ProgramOnNode& program = node->programs[std::string(fields[3])];
    program.absent = fields[2] == "absent";
    const std::string problem = replace_all(fields[4], " => ", " is ");
    if (fields[2] == "problem" && !contains(program.problems, problem)) {
      program.problems.push_back(problem);
    }
    return true;
  }

  const JobContext& context_;
  const Plan& plan_;
  const Path& run_;
  int trial_;
  Strings programs_;
  std::vector<checks::NodeSurvey> surveys_;
};

/// "on n[3-4]: libnccl.so.2 is not found"
std::string describe_unfit(const checks::Admission& admission) {
  std::map<std::string, Strings> nodes_by_reason;
  for (const checks::Step& step : admission.left_out) {
    if (step.outcome != checks::Outcome::kFailed) continue;
    nodes_by_reason[step.reason].push_back(step.place.node);
  }
  Strings parts;
  for (const auto& [reason, nodes] : nodes_by_reason) {
    parts.push_back(fmt::format("on {}: {}", compress_hostlist(nodes), reason));
  }
  return join(parts, "; ");
}

}  // namespace

checks::Admission survey_nodes(const JobContext& context) {
  checks::Admission admission = checks::admit(Surveyor(context).survey(), context.plan().settings);
  if (context.asked_to_stop()) return admission;
  checks::write_findings(context.directory().survey_file(context.job()), admission.findings);
  const std::string unfit = describe_unfit(admission);
  if (unfit.empty()) return admission;
  if (!context.plan().is_split()) throw Error("no trial was started; {}", unfit);
  say("left out " + unfit);
  return admission;
}

}  // namespace mlbench
