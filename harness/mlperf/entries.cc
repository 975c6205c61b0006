#include "harness/mlperf/entries.h"

#include <algorithm>

#include "harness/mlperf/find_sets.h"
#include "harness/mlperf/measured_energy.h"
#include "harness/mlperf/system_description.h"
#include "support/error.h"

namespace mlbench::mlperf {
namespace {

struct Pool {
  const RunState* first = nullptr;
  Entry entry;
};

std::string key_of(const RunState& run, const SubmissionKeys& keys, const std::string& key) {
  const std::string planned = run.plan.settings.text("mlperf." + key);
  return keys.text(key, replace_all(planned, "${run.dir}", run.directory.path().native()));
}

void require_file_name(const std::string& name, const char* key) {
  if (name.empty()) throw InputError("mlperf.{0} is not set; add --set mlperf.{0}=NAME", key);
  if (name.starts_with('.') || name.find_first_of("/\n") != std::string::npos) {
    throw InputError("mlperf.{} is '{}', which cannot name a folder", key, name);
  }
}

/// Where and how often a job ran, and how it was watched, make no other configuration.
bool is_incidental(std::string_view key) {
  const std::string_view first = key.substr(0, key.find('.'));
  return contains({"seed", "trials", "idle_time", "trial_time", "workdir", "slurm", "telemetry",
                   "mlperf", "import"},
                  first);
}

void require_one_configuration(const RunState& a, const RunState& b, const SubmissionKeys& keys) {
  const auto compare = [&](const std::string& key, const std::string& x, const std::string& y) {
    if (x == y) return;
    throw InputError("{} and {} cannot be pooled: {} is '{}' in one and '{}' in the other",
                     a.directory.id(), b.directory.id(), key, x, y);
  };
  // The parameters go first, as a command that quotes them differs too and says less.
  Strings names = a.plan.settings.keys_in("params");
  for (const RunState* run : {&a, &b}) {
    for (const auto& [key, setting] : run->plan.settings.all()) names.push_back(key);
  }
  for (const std::string& key : names) {
    if (!is_incidental(key)) compare(key, a.plan.settings.text(key), b.plan.settings.text(key));
  }
  for (const std::string key : {"submitter", "division", "ruleset"}) {
    compare("mlperf." + key, key_of(a, keys, key), key_of(b, keys, key));
  }
}

void require_one_system(const RunState& a, const RunState& b, const SubmissionKeys& keys) {
  const auto read = [&](const RunState& run) {
    SystemDescription description(key_of(run, keys, "description"));
    // The keys overrule these two.
    description.set("division", "");
    if (!key_of(run, keys, "submitter").empty()) description.set("submitter", "");
    return description;
  };
  const SystemDescription x = read(a);
  const SystemDescription y = read(b);
  const std::string field = x.difference_from(y);
  if (field.empty()) return;
  throw InputError(
      "{} and {} cannot be pooled: the system description's {} is '{}' in one and '{}' in the "
      "other; if they ran on one system, add --set mlperf.description=FILE",
      a.directory.id(), b.directory.id(), field, x.text(field), y.text(field));
}

/// A folder that was imported again after it had grown holds some runs a second time.
void add_runs(const ResultSet& more, std::vector<LoggedRun>& runs) {
  const ptrdiff_t earlier = std::ssize(runs);
  for (const LoggedRun& run : more.runs) {
    const auto end = runs.begin() + earlier;
    const auto twin = std::find_if(
        runs.begin(), end, [&](const LoggedRun& one) { return same_run(one.log, run.log); });
    if (twin == end) {
      runs.push_back(run);
    } else if (more_complete(run.log, twin->log)) {
      *twin = run;
    }
  }
}

/// All the runs must be sound, not only those that will be picked.
void check_pool(const Entry& entry, const Ruleset& ruleset) {
  const ResultSet& pool = entry.set;
  if (entry.division == "closed" && !pool.caveats().empty()) {
    throw InputError("the closed division needs the real model and data, but these runs have: {}",
                     join(pool.caveats(), ", "));
  }
  if (const std::string mismatch = pool.benchmark_mismatch(); !mismatch.empty()) {
    throw InputError("{}", mismatch);
  }
  std::vector<LogCheck> logs;
  std::map<std::string, std::pair<std::string, Path>> hyperparameters;
  for (const LoggedRun& run : pool.runs) {
    if (!run.log.division.empty() && run.log.division != entry.division) {
      throw InputError("{} was logged for the {} division, not the {}; logs are never edited",
                       run.file.string(), run.log.division, entry.division);
    }
    for (const LoggedRun& other : std::span(pool.runs).first(logs.size())) {
      if (run.log.seed || !same_run(run.log, other.log)) continue;
      throw InputError("{} and {} hold the same run", other.file.string(), run.file.string());
    }
    for (const auto& [key, value] : logs.emplace_back(check_log(run, ruleset)).hyperparameters) {
      const std::string text =
          value.number() ? fmt::format("{}", *value.number()) : value.to_json();
      const auto& [usual, file] = hyperparameters.try_emplace(key, text, run.file).first->second;
      if (text == usual) continue;
      throw InputError("{} is {} in {} but {} in {}; one entry takes one configuration", key, usual,
                       file.string(), text, run.file.string());
    }
  }
  if (const Strings repeats = repeated_seeds(logs); !repeats.empty()) {
    throw InputError("each run needs a seed of its own: {}", repeats[0]);
  }
  if (std::ssize(pool.runs) < pool.rule->runs) {
    throw InputError("{} needs {} runs, and there are {}; name more runs of this configuration",
                     pool.benchmark, pool.rule->runs, pool.runs.size());
  }
}

/// Checks the runs that were picked, and sets their scaling factor.
void check_entry(Entry& entry, const Ruleset& ruleset, ReferencePoints& reference) {
  entry.set.scaling_factor.reset();
  const SetCheck check = check_set(entry.set, ruleset, reference);
  Strings faults;
  for (const Problem& problem : check.problems) faults.push_back(problem.message);
  for (const LogCheck& log : check.logs) {
    if (!log.passed()) {
      faults.push_back(fmt::format("in {}, {}", log.file.parent_path().filename().string(),
                                   log.problems[0].message));
    }
  }
  if (!check.passed()) {
    throw InputError("{} on {} would not pass ruleset {}:\n  {}", entry.set.benchmark, entry.system,
                     ruleset.version, join(faults, "\n  "));
  }
  if (entry.division == "closed" && !check.convergence.factor) {
    throw InputError("the closed division's scaling factor cannot be computed: {}",
                     check.convergence.detail);
  }
  if (check.convergence.factor > 1) entry.set.scaling_factor = check.convergence.factor;
  entry.warnings.insert(entry.warnings.end(), faults.begin(), faults.end());
  for (size_t i = 0; i < check.logs.size(); ++i) {
    entry.set.runs[i].disqualified = !check.logs[i].passed();
    for (const std::string& warning : check.logs[i].warnings) {
      if (!contains(entry.warnings, warning)) entry.warnings.push_back(warning);
    }
  }
}

/// A submission has power logs for all its runs or for none.
void prepare_power_logs(Entry& entry) {
  std::vector<LoggedRun>& runs = entry.set.runs;
  const auto measured = std::ranges::count_if(
      runs, [](const LoggedRun& run) { return run.measurement.node_joules.has_value(); });
  if (measured == 0) return;
  if (measured < std::ssize(runs)) {
    entry.warnings.push_back(
        fmt::format("there are no power logs, as whole-node power covers only {} of the {} runs",
                    measured, runs.size()));
    return;
  }
  take_node_energy(entry.set);
  entry.writes_power_logs = true;
}

void describe_system(Entry& entry, const RunState& run, const SubmissionKeys& keys) {
  SystemDescription description(key_of(run, keys, "description"));
  entry.submitter = key_of(run, keys, "submitter");
  if (entry.submitter.empty()) entry.submitter = description.text("submitter");
  require_file_name(entry.submitter, "submitter");
  description.set("submitter", entry.submitter);
  description.set("division", entry.division);
  description.set_if_blank("system_name", entry.system);
  if (const int64_t nodes = run.plan.settings.integer("nodes").value_or(0); nodes > 0) {
    description.set_if_blank("number_of_nodes", std::to_string(nodes));
    description.set_if_blank("accelerators_per_node", run.plan.settings.text("gpus_per_node"));
    if (parse_integer(description.text("number_of_nodes")) != nodes) {
      entry.warnings.push_back(
          fmt::format("the system description has {} nodes, but the runs had {}",
                      description.text("number_of_nodes"), nodes));
    }
  }
  if (const Strings missing = description.complete(); !missing.empty()) {
    entry.warnings.push_back(
        fmt::format("the system description leaves {} blank; give them in the file that "
                    "mlperf.description names: {}",
                    count_of(std::ssize(missing), "field"), join(missing, ", ")));
  }
  if (const Strings counts = description.unreadable_counts(); !counts.empty()) {
    entry.warnings.push_back(
        "the official result summarizer will crash unless the system description has whole numbers "
        "for: " +
        join(counts, ", "));
  }
  entry.description = description.to_json();
}

}  // namespace

std::vector<Entry> prepare_entries(const std::vector<RunState>& runs, const SubmissionKeys& keys,
                                   ReferencePoints& reference) {
  const SearchPath search = SearchPath::standard();
  const ScoringRules rules = load_scoring_rules(search);
  std::map<std::pair<std::string, std::string>, Pool> pools;
  for (const RunState& run : runs) {
    if (!run.over()) throw InputError("{} has not ended yet", run.directory.id());
    ResultSet set = read_run(run, rules);
    if (!set.rule) throw InputError("{} is of no MLPerf benchmark", run.directory.id());
    std::string system = key_of(run, keys, "system_name");
    if (system.empty()) system = run.plan.system;
    require_file_name(system, "system_name");
    measure_runs(run, set);

    Pool& pool = pools[{system, set.benchmark}];
    if (pool.first == nullptr) {
      pool = {&run,
              {.system = system,
               .division = key_of(run, keys, "division"),
               .ruleset = key_of(run, keys, "ruleset"),
               .set = {set.path, set.benchmark, set.rule},
               .settings = run.plan.settings}};
    }
    require_one_configuration(*pool.first, run, keys);
    require_one_system(*pool.first, run, keys);
    add_runs(set, pool.entry.set.runs);
  }

  std::vector<Entry> entries;
  for (auto& [name, pool] : pools) {
    Entry& entry = entries.emplace_back(std::move(pool.entry));
    const Ruleset ruleset = load_ruleset(entry.ruleset, search);
    check_pool(entry, ruleset);
    entry.ruleset = ruleset.version;
    entry.runs_pooled = entry.set.runs.size();
    entry.set = entry.set.median_window();
    check_entry(entry, ruleset, reference);
    describe_system(entry, *pool.first, keys);
    prepare_power_logs(entry);
  }
  return entries;
}

}  // namespace mlbench::mlperf
