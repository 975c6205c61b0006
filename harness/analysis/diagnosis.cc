#include "harness/analysis/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/analysis/fault.h"
#include "harness/analysis/statistics.h"
#include "harness/analysis/symptoms.h"
#include "harness/analysis/wording.h"

namespace mlbench::analysis {
namespace {

using Effect = FaultKind::Effect;
using Nature = Symptom::Nature;

/// The faults of one finding, the worst first.
using Group = std::vector<const Fault*>;

/// The distinct values of a member, in the group's order.
template <typename Member>
std::vector<Member> distinct(const Group& group, Member Fault::*member) {
  std::vector<Member> values;
  for (const Fault* fault : group) {
    if (std::ranges::find(values, fault->*member) == values.end()) values.push_back(fault->*member);
  }
  return values;
}

std::vector<int> trials_of(const Group& group) {
  std::set<int> trials;
  for (const Fault* fault : group) {
    if (fault->trial) trials.insert(*fault->trial);
  }
  return {trials.begin(), trials.end()};
}

/// A finding for each kind and subject, unless a kind has more subjects than anyone would read.
std::vector<Group> grouped(const Faults& faults) {
  constexpr size_t kMostToldApart = 2;
  Group all;
  for (const Fault& fault : faults) all.push_back(&fault);
  std::vector<Group> groups;
  for (const FaultKind* kind : distinct(all, &Fault::kind)) {
    Group alike = all;
    std::erase_if(alike, [&](const Fault* fault) { return fault->kind != kind; });
    std::ranges::stable_sort(alike, std::greater(), &Fault::size);
    const Strings subjects = distinct(alike, &Fault::subject);
    if (subjects.size() > kMostToldApart) {
      groups.push_back(alike);
      continue;
    }
    for (const std::string& subject : subjects) {
      std::erase_if(groups.emplace_back(alike),
                    [&](const Fault* fault) { return fault->subject != subject; });
    }
  }
  return groups;
}

/// A fault that the other trials had as much of does not explain why this one differs.
bool explains(const Group& group, const Symptom& symptom, const std::vector<Symptom>& symptoms,
              const Run& run) {
  const Effect effect = group[0]->kind->effect;
  const bool can = (symptom.nature == Nature::kFailure && effect == Effect::kFailure) ||
                   (symptom.nature == Nature::kSlowness && effect == Effect::kSlowness);
  if (!can) return false;
  std::map<std::optional<int>, double> burden;
  for (const Fault* fault : group) burden[fault->trial] += fault->size;
  Values elsewhere;
  for (const Trial& trial : run.trials) {
    const bool ailing = std::ranges::any_of(symptoms, [&](const Symptom& other) {
      return other.trial == trial.index() && other.nature == symptom.nature;
    });
    if (trial.succeeded() && !ailing) elsewhere.push_back(burden[trial.index()]);
  }
  return burden[symptom.trial] > (elsewhere.empty() ? 0 : 1.5 * median_of(elsewhere));
}

/// "8 GPUs on n4", "12 ranks on 3 nodes", "5 nodes".
std::string crowd_of(const Group& group) {
  const size_t count = distinct(group, &Fault::subject).size();
  const std::string noun = group[0]->noun;
  if (distinct(group, &Fault::noun).size() > 1) return count_of(count, "device");
  std::set<std::string> nodes;
  for (const Fault* fault : group) nodes.insert(fault->place.node);
  if (noun == "node" || nodes.contains("")) return count_of(count, noun);
  return fmt::format("{} on {}", count_of(count, noun),
                     nodes.size() == 1 ? *nodes.begin() : count_of(nodes.size(), "node"));
}

/// One fault in words, with the other trials in which its subject had the like.
std::string clause_on(const Fault& lead, const Group& group, bool trial_is_named) {
  Group own = group;
  std::erase_if(own, [&](const Fault* fault) { return fault->subject != lead.subject; });
  std::vector<int> trials = trials_of(own);
  std::string when = "the time outside the trials";
  if (lead.trial && !trial_is_named && distinct(own, &Fault::predicate).size() == 1) {
    when = trial_names(std::exchange(trials, {}));
  } else if (lead.trial) {
    when = trial_is_named ? "it" : trial_names({*lead.trial});
    std::erase(trials, *lead.trial);
  }
  return fmt::format("{} {} {}{}", lead.subject, lead.predicate, when,
                     trials.empty() ? "" : ", and likewise in " + trial_names(trials));
}

std::string sentence_on(const Symptom& symptom) {
  return fmt::format("Trial {} {}", symptom.trial, symptom.predicate);
}

/// `explained` are the symptoms that this finding is the first to account for.
Finding finding_on(const Group& group, const std::vector<const Symptom*>& explained) {
  const FaultKind& kind = *group[0]->kind;
  Finding finding{.kind = kind.name,
                  .serious = kind.effect == Effect::kFailure,
                  .advice = kind.advice,
                  .trials = trials_of(group),
                  .places = distinct(group, &Fault::place)};
  std::erase(finding.places, Place());
  const Symptom* symptom = explained.empty() ? nullptr : explained[0];
  const Fault& lead =
      symptom == nullptr ? *group[0] : **std::ranges::find(group, symptom->trial, &Fault::trial);

  Strings subjects = distinct(group, &Fault::subject);
  std::erase(subjects, lead.subject);
  std::string clause = clause_on(lead, group, symptom != nullptr);
  if (!subjects.empty()) {
    clause = fmt::format("{} {}: {}", crowd_of(group), kind.of_many, clause);
  } else if (symptom == nullptr && lead.subject != lead.place.node) {
    clause = capitalized(clause);
  }
  finding.text = (symptom != nullptr ? sentence_on(*symptom) + "; " : "") + clause + '.';

  if (symptom != nullptr) finding.evidence = symptom->evidence;
  append(finding.evidence, lead.evidence);
  if (!subjects.empty()) finding.evidence.push_back("The others: " + listing(subjects, 8) + '.');
  for (size_t i = 1; i < explained.size(); ++i) {
    finding.evidence.push_back(sentence_on(*explained[i]) + ". " +
                               join(explained[i]->evidence, " "));
  }
  return finding;
}

/// Trials that failed for the same reason share a finding.
void add_unexplained(const Symptom& symptom, std::vector<Finding>& findings) {
  const bool failed = symptom.nature == Nature::kFailure;
  auto finding = std::ranges::find_if(findings, [&](const Finding& other) {
    return failed && other.kind == symptom.kind && other.evidence == symptom.evidence;
  });
  if (finding == findings.end()) {
    finding =
        findings.insert(finding, {symptom.kind, failed, "", symptom.evidence, symptom.advice});
  }
  finding->trials.push_back(symptom.trial);
  finding->text = capitalized(trial_names(finding->trials)) + ' ' + symptom.predicate + '.';
}

}  // namespace

std::vector<Finding> diagnose(const Run& run) {
  Faults faults;
  add_error_faults(run, faults);
  add_gpu_faults(run, faults);
  add_link_faults(run, faults);
  add_socket_faults(run, faults);
  add_rank_faults(run, faults);
  const std::vector<Symptom> symptoms = find_symptoms(run.trials);

  std::set<const Symptom*> told;
  std::vector<Finding> findings;
  std::vector<Finding> without_symptom;
  for (const Group& group : grouped(faults)) {
    std::vector<const Symptom*> explained;
    for (const Symptom& symptom : symptoms) {
      if (!told.contains(&symptom) && explains(group, symptom, symptoms, run)) {
        explained.push_back(&symptom);
      }
    }
    told.insert(explained.begin(), explained.end());
    (explained.empty() ? without_symptom : findings).push_back(finding_on(group, explained));
  }
  for (const Symptom& symptom : symptoms) {
    if (!told.contains(&symptom)) add_unexplained(symptom, findings);
  }
  findings.insert(findings.end(), without_symptom.begin(), without_symptom.end());
  std::ranges::stable_sort(findings, std::greater(), &Finding::serious);
  return findings;
}

}  // namespace mlbench::analysis
