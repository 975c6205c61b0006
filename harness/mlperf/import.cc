#include "harness/mlperf/import.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "harness/config/references.h"
#include "harness/config/schema.h"
#include "harness/job/plan_file.h"
#include "harness/job/results.h"
#include "harness/job/run_state.h"
#include "harness/mlperf/find_sets.h"
#include "harness/mlperf/log_files.h"
#include "harness/mlperf/set_origin.h"
#include "harness/mlperf/system_description.h"
#include "support/error.h"
#include "support/temporary.h"

namespace mlbench::mlperf {
namespace {

constexpr const char* kDescriptionFile = "system.json";

/// A log can say anything, and this becomes part of a folder's name.
std::string safe_name(std::string name) {
  constexpr size_t kLongest = 64;
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return !std::isalnum(c) && c != '-'; }, '_');
  return name.empty() ? "imported" : name.substr(0, kLongest);
}

Settings settings_of(const ResultSet& set, const SubmissionKeys& keys, const std::string& system,
                     const Path& description_file, const std::string& fingerprint) {
  Settings settings;
  for (const KeySpec& spec : schema()) {
    if (spec.fallback.empty()) continue;
    settings.set(std::string(spec.key), {{std::string(spec.fallback)}, false, {"default"}});
  }
  const auto put = [&](const char* key, const std::string& value) {
    if (!value.empty()) settings.set(key, {{escape_references(value)}, false, {"import"}});
  };
  const SystemDescription description(description_file);
  const auto count = [&](const char* field) {  // 0 for one that is not known.
    const int64_t given = parse_integer(trim(description.text(field))).value_or(0);
    return std::to_string(given > 0 && given < 40'000 ? given : 0);
  };
  const std::string submitter = description.text("submitter");
  put("launcher", "import");
  put("nodes", count("number_of_nodes"));
  put("gpus_per_node", count("accelerators_per_node"));
  put("ranks_per_node", "0");
  put("trials", std::to_string(set.runs.size()));
  put("seed", std::to_string(set.runs[0].log.seed.value_or(0)));
  put("telemetry.enabled", "false");
  put("mlperf.benchmark", set.benchmark);
  put("mlperf.system_name", system);
  put("mlperf.submitter",
      keys.text("submitter",
                submitter.empty() ? first_logged(set, &mllog::Summary::org) : submitter));
  put("mlperf.division", keys.text("division", first_logged(set, &mllog::Summary::division)));
  put("mlperf.ruleset", keys.text("ruleset", ""));
  put("import.source", folder_of(set));
  put(kFingerprintKey, fingerprint);
  if (!description_file.empty()) {
    settings.set("mlperf.description",
                 {{std::string("${run.dir}/") + kDescriptionFile}, false, {"import"}});
  }
  return settings;
}

void write_records(const RunDirectory& directory, const ResultSet& set, int64_t submitted_ms) {
  JobStatus job{.verdict = {state::kFinished}};
  for (int trial = 0; trial < std::ssize(set.runs); ++trial) {
    LoggedRun run = set.runs[trial];
    run.running = false;  // The copy will not grow.
    const Attempt attempt{
        .trial = trial,
        .seed = run.log.seed.value_or(0),
        .verdict = {run.log.converged() ? state::kSucceeded : state::kFailed, run.failure()},
        .started_ms = std::llround(run.log.first_ms),
        .finished_ms = std::llround(run.log.last_ms)};
    directory.write_attempt(attempt);
    if (run.log.records == 0) continue;
    job.started_ms =
        job.finished_ms ? std::min(job.started_ms, attempt.started_ms) : attempt.started_ms;
    job.finished_ms = std::max(job.finished_ms, attempt.finished_ms);
  }
  directory.write_submission(0, {.submitted_ms = submitted_ms});
  directory.write_status(0, job);
}

/// What a resumption changes. Tags are left out, as a copy may have more.
auto progress_of(const RunDirectory& run) {
  Plan plan = run.read_plan();
  plan.tags.clear();
  std::vector<LogFile> logs;
  for (int trial = 0; trial < plan.trials(); ++trial) {
    const Path file = run.result_file(trial);
    if (fs::exists(file)) logs.push_back({file, file.filename()});
  }
  return std::tuple(plan_to_json(plan), run.read_jobs().size(), run.read_attempts().size(),
                    fingerprint_of(logs));
}

Strings options_not_in(const RunDirectory& run, const SubmissionKeys& keys, const Strings& tags) {
  const Plan plan = run.read_plan();
  Strings options;
  for (const std::string& tag : tags) {
    if (!contains(plan.tags, tag)) options.push_back("--tag " + tag);
  }
  if (!keys.system_name().empty() && keys.system_name() != plan.system) {
    options.push_back("--system " + keys.system_name());
  }
  for (const std::string key : {"submitter", "system_name", "division", "ruleset", "description"}) {
    const std::string planned =
        replace_all(plan.settings.text("mlperf." + key), "${run.dir}", run.path().native());
    const std::string given = keys.text(key, planned);
    if (given == planned) continue;
    if (key == "description" && try_read_file(given) &&
        try_read_file(given) == try_read_file(planned))
      continue;
    options.push_back(fmt::format("mlperf.{}={}", key, given));
  }
  return options;
}

Imported copy_run(const RunDirectory& source, const Path& results, const Strings& tags) {
  const RunDirectory copy(results / source.id());
  Plan plan = source.read_plan();
  if (copy.has_plan() && copy.read_plan().submitted_ms == plan.submitted_ms) {
    if (fs::equivalent(source.path(), copy.path()) || progress_of(source) == progress_of(copy)) {
      return {source.path(), copy.path()};
    }
    throw InputError(
        "it or its copy has changed since it was imported; to replace the copy, remove {} and "
        "import again",
        copy.path().string());
  }
  if (!RunState::read(source).over()) throw InputError("it has not ended yet");
  if (!fs::create_directories(copy.path())) {
    throw InputError("{} is another run's directory", copy.path().string());
  }
  Draft draft(copy.path());
  for (const Path& entry : list_folder(source.path())) {
    if (entry == source.plan_file()) continue;
    fs::copy(entry, copy.path() / entry.filename(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  for (const std::string& tag : tags) {
    if (!contains(plan.tags, tag)) plan.tags.push_back(tag);
  }
  write_atomically(copy.plan_file(),
                   tags.empty() ? read_file(source.plan_file()) : plan_to_json(plan));
  draft.keep();
  return {source.path(), copy.path(), true};
}

}  // namespace

Importer::Importer(const Path& results, SubmissionKeys keys, Strings tags)
    : results_(results), keys_(std::move(keys)), tags_(std::move(tags)), submitted_ms_(now_ms()) {}

void Importer::look_for_imports() {
  for (const Path& path : list_folder(results_)) {
    const RunDirectory run(path);
    if (!run.has_plan() || !seen_.insert(path).second) continue;
    try {
      by_fingerprint_.emplace(run.read_plan().settings.text(kFingerprintKey), run.path());
    } catch (const InputError&) {
      // `list` reports a damaged run.
    }
  }
}

Imported Importer::add(const ResultSet& set) {
  if (is_run_directory(set.path)) return add(RunDirectory(set.path));
  Imported run = find_or_copy(set);
  if (!run.is_new) run.not_applied = options_not_in(RunDirectory(run.directory), keys_, tags_);
  return run;
}

Imported Importer::add(const RunDirectory& run) {
  Imported copy = copy_run(run, results_, tags_);
  copy.not_applied = options_not_in(RunDirectory(copy.directory), keys_, tags_);
  return copy;
}

Imported Importer::find_or_copy(const ResultSet& set) {
  std::vector<LogFile> files = files_of(set);
  if (set.scaling_factor || set.scaling_unreadable) {
    files.push_back({folder_of(set) / "scaling.json", "scaling.json"});
  }
  const std::string fingerprint = fingerprint_of(files);
  look_for_imports();
  if (by_fingerprint_.contains(fingerprint)) return {set.path, by_fingerprint_.at(fingerprint)};

  const std::string own_name = keys_.system_name();
  std::string system = keys_.text("system_name", own_name.empty() ? system_of(set) : own_name);
  if (system.empty()) system = "unknown";
  const Path description = keys_.text("description", description_of(set, system));
  if (!description.empty()) files.push_back({description, kDescriptionFile});
  Plan plan = make_plan({.benchmark = safe_name(set.benchmark),
                         .system = own_name.empty() ? system : own_name,
                         .settings = settings_of(set, keys_, system, description, fingerprint)},
                        tags_);
  plan.submitted_ms = submitted_ms_;

  const RunDirectory run = RunDirectory::create(results_, plan);
  Draft draft(run.path());
  copy_into(run.path(), files);
  write_records(run, set, submitted_ms_);
  // With the plan it becomes a run. The index's lock keeps two imports from both adding it.
  const Results lock(results_);
  look_for_imports();
  if (by_fingerprint_.contains(fingerprint)) return {set.path, by_fingerprint_.at(fingerprint)};
  if (group_.empty()) group_ = run.id();
  plan.group = group_;
  run.write_plan(plan);
  draft.keep();
  return {set.path, run.path(), true};
}

}  // namespace mlbench::mlperf
