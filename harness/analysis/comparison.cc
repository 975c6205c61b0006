#include "harness/analysis/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "harness/analysis/split.h"
#include "harness/analysis/wording.h"
#include "harness/job/records.h"
#include "support/error.h"

namespace mlbench::analysis {
namespace {

using Outcome = Difference::Outcome;
using Measure = std::function<std::optional<double>(const Trial&)>;

constexpr const char* kTimeToTrain = "time_to_train";
constexpr const char* kElapsed = "elapsed";

Values values_of(const Run& run, const Measure& measure) {
  Values values;
  for (const Trial& trial : run.trials) {
    const std::optional<double> value = trial.succeeded() ? measure(trial) : std::nullopt;
    if (value && std::isfinite(*value)) values.push_back(*value);
  }
  return values;
}

std::vector<Difference> differences_of(const Run& a, const Run& b) {
  std::vector<Difference> all;
  const auto add = [&](const std::string& name, const MetricKind& kind, const Measure& measure) {
    const Values in_a = values_of(a, measure);
    const Values in_b = values_of(b, measure);
    if (in_a.empty() || in_b.empty() || std::ranges::count(all, name, &Difference::name) > 0)
      return;
    all.push_back({name, kind, mean_of(in_a), mean_of(in_b), interval_of_difference(in_a, in_b)});
  };
  add(kTimeToTrain, {"s", Better::kLower}, &Trial::seconds_to_train);
  if (all.empty()) add(kElapsed, {"s", Better::kLower}, &Trial::elapsed_seconds);
  if (const std::string unit = a.progress_unit(); unit == b.progress_unit()) {
    add("training_speed", {unit + "/s", Better::kHigher}, &Trial::throughput);
    add("convergence", {unit, Better::kLower}, &Trial::progress);
  }
  add("evaluation", {"s", Better::kLower}, &Trial::seconds_per_evaluation);
  if (a.energy_scope == b.energy_scope) add("energy", {"J", Better::kLower}, &Trial::energy_joules);
  for (const auto& [name, kind] : a.metrics) {
    add(name, kind, [&name = name](const Trial& trial) { return trial.metric(name); });
  }
  return all;
}

void choose_deciding(const Run& a, const Criteria& criteria, std::vector<Difference>& all) {
  Strings names = criteria.figures;
  if (names.empty() && !all.empty() && all[0].name != kTimeToTrain) {
    for (const Difference& one : all) {
      if (a.metrics.contains(one.name) && one.kind.better) names.push_back(one.name);
    }
  }
  if (names.empty() && !all.empty()) names = {all[0].name};
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Difference::name);
    if (found == all.end()) {
      Strings known;
      for (const Difference& one : all) known.push_back(one.name);
      throw InputError("'{}' is not among the figures that both sides have: {}{}", name,
                       listing(known, 12), did_you_mean(name, known));
    }
    if (!found->kind.better) found->kind.better = criteria.better;
    if (!found->kind.better) {
      throw InputError("'{}' does not say which way is better; add --better higher or lower", name);
    }
    found->decides = true;
  }
}

Outcome judge(const Difference& one, double threshold) {
  if (!one.kind.better) return Outcome::kUnjudged;
  const double change = one.b - one.a;
  if (std::abs(change) <= threshold * std::abs(one.a)) return Outcome::kWithinThreshold;
  if (one.interval && one.interval->low <= 0 && one.interval->high >= 0) return Outcome::kUnclear;
  const bool better = one.kind.better == (change > 0 ? Better::kHigher : Better::kLower);
  return better ? Outcome::kImprovement : Outcome::kRegression;
}

/// Seeds blur the time to train far more than they blur its speed. So a change that is unclear as a
/// whole stands if the parts that are sure, by themselves, exceed the threshold in its direction.
void settle_by_speed(double threshold, Comparison& comparison) {
  Difference& time = comparison.differences[0];
  if (time.name != kTimeToTrain || time.outcome == Outcome::kRegression) return;
  double sure = 0;
  bool may_be_luck = false;
  for (const Cause& part : comparison.split) {
    const bool clear = part.interval && (part.interval->low > 0 || part.interval->high < 0);
    if (clear && part.name != "convergence") sure += part.seconds;
    may_be_luck |= !clear && part.name == "convergence" && part.seconds < 0;
  }
  if (std::abs(sure) <= threshold * time.a) return;
  if (time.outcome != Outcome::kUnclear || (sure > 0) != (time.b > time.a)) {
    if (sure < 0 || !may_be_luck) return;
    comparison.notes.push_back(fmt::format(
        "B's speed is surely worse, by {} of the time to train. It made up for that by converging "
        "sooner, which may be the luck of its seeds; --metric training_speed leaves that out.",
        percent(sure / time.a)));
    return;
  }
  time.outcome = sure > 0 ? Outcome::kRegression : Outcome::kImprovement;
  comparison.notes.push_back(fmt::format(
      "The time to train varies too much between seeds to be sure by itself, but the change in "
      "speed is sure, and alone makes {} of it.",
      percent(std::abs(sure) / time.a)));
}

std::vector<ProvenanceChange> changes_between(const Run& a, const Run& b) {
  // Our runs and imported ones record different things, which is no difference between them.
  const bool same_sources = a.imported == b.imported;
  std::vector<ProvenanceChange> changes;
  for (const auto& [area, member] : Provenance::kAreas) {
    const Facts& in_a = a.provenance.*member;
    const Facts& in_b = b.provenance.*member;
    if (in_a.empty() || in_b.empty()) continue;
    Facts all = in_a;
    all.insert(in_b.begin(), in_b.end());
    for (const auto& [name, value] : all) {
      ProvenanceChange change{area, name};
      if (in_a.contains(name)) change.a = in_a.at(name);
      if (in_b.contains(name)) change.b = in_b.at(name);
      // 0 and 0.0 are one setting, though 12.1 and 12.10 are two versions.
      const auto number = parse_number(change.a.value_or(""));
      const bool alike = member == &Provenance::configuration && number &&
                         number == parse_number(change.b.value_or(""));
      if (change.a != change.b && !alike && ((change.a && change.b) || same_sources))
        changes.push_back(change);
    }
  }
  return changes;
}

void add_notes(const Run& a, const Run& b, Comparison& comparison) {
  for (const auto& [side, run] : {std::pair("A", &a), {"B", &b}}) {
    const int64_t left_out = std::ssize(run->trials) - run->successes();
    if (left_out > 0 && run->successes() > 0) {
      comparison.notes.push_back(fmt::format("Left out, as they did not succeed: {} of {}'s {}.",
                                             left_out, side,
                                             count_of(std::ssize(run->trials), "trial")));
    }
    if (run->in_progress()) comparison.notes.push_back(fmt::format("{} has not ended.", side));
  }
  if (!std::ranges::is_permutation(a.row.caveats, b.row.caveats)) {
    comparison.notes.emplace_back("Their caveats differ, so they may not have done the same work.");
  }
  if (a.successes() == 1 && b.successes() == 1) {
    comparison.notes.emplace_back(
        "With one trial a side there is no confidence interval, and the threshold alone decides.");
  }
  if (a.energy_scope != b.energy_scope && !a.energy_scope.empty() && !b.energy_scope.empty()) {
    comparison.notes.push_back(fmt::format("Energy is not compared: A's covers {} and B's {}.",
                                           a.energy_scope, b.energy_scope));
  }
}

void require_comparable(const Run& a, const Run& b) {
  const std::string& of_a = a.set.benchmark;
  const std::string& of_b = b.set.benchmark;
  if (!of_a.empty() && !of_b.empty() &&
      mlperf::tidy_benchmark(of_a) != mlperf::tidy_benchmark(of_b)) {
    throw InputError("{} is of {} and {} of {}, so their figures do not compare", a.row.id, of_a,
                     b.row.id, of_b);
  }
  if (a.successes() == 0) throw InputError("{} has no successful trial to compare with", a.row.id);
  if (b.successes() == 0 && b.row.state != state::kFailed) {
    throw InputError("{} has no successful trial; it is {}", b.row.id, b.row.state);
  }
}

}  // namespace

std::optional<double> Difference::relative(double difference) const {
  return a != 0 ? std::optional(difference / std::abs(a)) : std::nullopt;
}

const Difference* Comparison::find(std::string_view name) const {
  const auto found = std::ranges::find(differences, name, &Difference::name);
  return found != differences.end() ? &*found : nullptr;
}

Comparison compare(const Run& a, const Run& b, const Criteria& criteria) {
  require_comparable(a, b);
  Comparison comparison{.verdict = Outcome::kRegression, .changes = changes_between(a, b)};
  add_notes(a, b, comparison);
  if (b.successes() == 0) return comparison;

  comparison.differences = differences_of(a, b);
  if (comparison.differences.empty()) {
    throw InputError("{} and {} have no figure in common", a.row.id, b.row.id);
  }
  comparison.split = split_difference(a, b);
  choose_deciding(a, criteria, comparison.differences);
  for (Difference& one : comparison.differences) one.outcome = judge(one, criteria.threshold);
  settle_by_speed(criteria.threshold, comparison);
  for (const Outcome outcome : {Outcome::kRegression, Outcome::kUnclear, Outcome::kImprovement,
                                Outcome::kWithinThreshold}) {
    comparison.verdict = outcome;
    const auto gives_it = [&](const Difference& one) {
      return one.decides && one.outcome == outcome;
    };
    if (std::ranges::any_of(comparison.differences, gives_it)) break;
  }
  return comparison;
}

std::string_view name_of(Difference::Outcome outcome) {
  constexpr std::string_view kNames[] = {"regression", "improvement", "within_threshold", "unclear",
                                         ""};
  return kNames[static_cast<int>(outcome)];
}

}  // namespace mlbench::analysis
