#include "harness/mlperf/find_sets.h"

#include <algorithm>
#include <set>

#include "harness/mlperf/import.h"
#include "harness/mlperf/log_folder.h"
#include "harness/mlperf/measured_energy.h"
#include "support/error.h"
#include "support/side_by_side.h"

namespace mlbench::mlperf {
namespace {

/// A folder to read, and what came of it.
struct Task {
  LogFolder folder;
  size_t target = 0;  ///< Which of the user's paths led here.
  bool is_run = false;
  std::vector<ResultSet> sets;
};

class Walk {
 public:
  void add(const Path& path, size_t target) {
    std::error_code unreadable;
    if (fs::is_directory(path, unreadable)) {
      visited_.clear();
      return descend(path, target);
    }
    const Path folder = path.has_parent_path() ? path.parent_path() : ".";
    auto task = std::find_if(tasks.begin(), tasks.end(), [&](const Task& one) {
      return one.folder.chosen && one.folder.path == folder;
    });
    if (task == tasks.end()) task = tasks.insert(task, {{folder, {}, true}, target});
    std::vector<Path>& files = task->folder.files;
    if (std::find(files.begin(), files.end(), path) == files.end()) files.push_back(path);
  }

  std::vector<Task> tasks;

 private:
  void descend(const Path& folder, size_t target) {
    if (!visited_.insert(fs::canonical(folder)).second) return;  // Links may form a loop.
    Task task{{folder}, target, is_run_directory(folder)};
    std::vector<Path> below;
    for (const Path& entry : task.is_run ? std::vector<Path>() : list_folder(folder)) {
      if (entry.filename().native().starts_with('.')) continue;
      std::error_code dangling;
      const fs::file_status status = fs::status(entry, dangling);
      if (fs::is_regular_file(status)) task.folder.files.push_back(entry);
      if (fs::is_directory(status)) below.push_back(entry);
    }
    const auto& files = task.folder.files;
    if (std::any_of(files.begin(), files.end(), has_official_name)) {
      std::erase(below, folder / "power");
    }
    if (task.is_run || !files.empty()) tasks.push_back(std::move(task));
    for (const Path& child : below) {
      try {
        descend(child, target);
      } catch (const InputError& error) {
        warn(error.what());
      }
    }
  }

  std::set<Path> visited_;
};

bool has_records(const ResultSet& set) {
  return std::any_of(set.runs.begin(), set.runs.end(), [](const LoggedRun& run) {
    return run.log.records > 0 || !run.log.damage.empty();
  });
}

void perform(Task& task, const Path& target, const ScoringRules& rules) {
  if (task.is_run) {
    try {
      const RunState run = RunState::read(RunDirectory(task.folder.path));
      task.sets = {read_run(run, rules)};
      measure_runs(run, task.sets[0]);
      if (!take_node_energy(task.sets[0])) take_gpu_energy(task.sets[0]);
      task.sets[0].path = task.folder.path;
    } catch (const InputError& error) {
      if (task.folder.path == target) throw;
      warn(error.what());  // As in `list`, one damaged run hides no other.
    }
  } else {
    task.sets = read_log_folder(task.folder, rules);
  }
  // Within a tree, results with no records are those of some other kind of benchmark.
  if (!task.folder.chosen && task.folder.path != target) {
    std::erase_if(task.sets, [](const ResultSet& set) { return !has_records(set); });
  }
  if (task.folder.chosen && task.folder.files.size() == 1 && !task.sets.empty()) {
    task.sets[0].path = task.folder.files[0];
  }
}

}  // namespace

bool is_run_directory(const Path& folder) {
  return RunDirectory(folder).has_plan() && fs::is_directory(folder / "jobs");
}

std::vector<ResultSet> find_sets(const std::vector<Path>& paths, const ScoringRules& rules) {
  Walk walk;
  std::set<size_t> barren;
  for (size_t target = 0; target < paths.size(); ++target) {
    if (!fs::exists(paths[target])) throw InputError("{} does not exist", paths[target].string());
    if (fs::is_directory(paths[target])) barren.insert(target);
    walk.add(paths[target], target);
  }
  read_side_by_side(walk.tasks.size(),
                    [&](size_t i) { perform(walk.tasks[i], paths[walk.tasks[i].target], rules); });

  std::vector<ResultSet> sets;
  for (Task& task : walk.tasks) {
    if (!task.sets.empty()) barren.erase(task.target);
    std::move(task.sets.begin(), task.sets.end(), std::back_inserter(sets));
  }
  // A shell's `LOGDIR/*` names all sorts of things, so one path with a log is enough.
  if (sets.empty()) {
    throw InputError("{} holds no MLPerf log: nothing in it has the :::MLLOG records of a run",
                     paths.at(0).string());
  }
  for (const size_t target : barren) warn(paths[target].string() + " holds no MLPerf log");
  return sets;
}

ResultSet read_run(const RunState& run, const ScoringRules& rules) {
  LogFolder folder{run.directory.path()};
  // The folder that named an imported set is not there to do so again.
  if (!run.plan.settings.text(kFingerprintKey).empty()) {
    folder.benchmark = run.plan.settings.text("mlperf.benchmark");
  }
  std::map<Path, const Attempt*> attempts;
  for (int trial = 0; trial < run.plan.trials(); ++trial) {
    const Path file = run.directory.result_file(trial);
    if (!fs::exists(file)) continue;
    folder.files.push_back(file);
    attempts[file] = run.newest_attempt(trial);
  }
  std::vector<ResultSet> found = read_log_folder(folder, rules);
  ResultSet set = found.empty() ? ResultSet{folder.path} : std::move(found[0]);
  if (set.benchmark.empty()) set.benchmark = run.plan.settings.text("mlperf.benchmark");
  for (size_t i = 1; i < found.size(); ++i) {
    set.runs.insert(set.runs.end(), found[i].runs.begin(), found[i].runs.end());
  }
  const std::string mismatch = set.benchmark_mismatch();
  if (!mismatch.empty() && !contains(set.warnings, mismatch)) set.warnings.push_back(mismatch);
  if (rules.contains(set.benchmark)) set.rule = rules.at(set.benchmark);
  if (set.runs.empty()) {
    set.warnings.push_back(fmt::format("no trial has begun; the run is {}", run.verdict().state));
  }
  for (LoggedRun& logged : set.runs) {
    const Attempt* attempt = attempts.at(logged.file);
    if (attempt == nullptr) continue;
    const Verdict verdict = run.verdict_on(*attempt);
    logged.running = verdict.state == state::kRunning && !logged.log.stop_ms;
    // The runner's reason often ends with the log's own.
    if (verdict.reason.find(logged.log.failure()) == std::string::npos) {
      logged.cause = verdict.reason;
    }
  }
  return set;
}

}  // namespace mlbench::mlperf
