#include "harness/checks/admission.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/checks/blame.h"

namespace mlbench::checks {
namespace {

constexpr const char* kNoAccelerator = "none";

/// Empty if the key does not shut the processor out.
std::string mismatch(const Settings& settings, const std::string& kind, const std::string& found) {
  const Strings wanted = settings.list("only." + kind);
  if (wanted.empty() || matches_any(wanted, found)) return "";
  return fmt::format("it is for the {} {}, and here is {}", kind, join(wanted, " or "), found);
}

std::optional<Check> check_processors(const NodeSurvey& node, const Settings& settings) {
  if (const std::string why = mismatch(settings, "cpu", node.cpu); !why.empty()) {
    return Check{"only", "cpu", Outcome::kSkipped, {node.node}, why};
  }
  const std::string why = mismatch(settings, "accelerator", node.accelerator);
  if (why.empty()) return std::nullopt;
  // A dead driver must not pass for a node that has no GPUs.
  const int64_t gpus = settings.integer("gpus_per_node").value_or(0);
  if (node.accelerator == kNoAccelerator && gpus > 0) {
    return Check{"only",
                 "accelerator",
                 Outcome::kFailed,
                 {node.node},
                 fmt::format("gpus_per_node is {}, but no GPU answers", gpus)};
  }
  return Check{"only", "accelerator", Outcome::kSkipped, {node.node}, why};
}

std::vector<Check> check_node(const NodeSurvey& node, const std::vector<NodeSurvey>& all,
                              const Settings& settings) {
  if (const auto check = check_processors(node, settings)) return {*check};
  std::vector<Check> checks;
  for (const auto& entry : node.programs) {
    const auto& [program, found] = entry;
    const auto has_it = [&](const NodeSurvey& other) {
      return other.programs.contains(entry.first) && !other.programs.at(entry.first).absent;
    };
    Check& check = checks.emplace_back(Check{"load",
                                             Path(program).filename(),
                                             Outcome::kFailed,
                                             {node.node},
                                             join(found.problems, "; ")});
    if (found.absent) {
      check.detail = program + " is not installed";
      if (settings.is_true("optional") && std::none_of(all.begin(), all.end(), has_it)) {
        check.outcome = Outcome::kSkipped;
      }
    } else if (found.problems.empty()) {
      check.outcome = Outcome::kPassed;
    }
  }
  return checks;
}

}  // namespace

Admission admit(const std::vector<NodeSurvey>& surveys, const Settings& settings) {
  Admission admission;
  Findings& findings = admission.findings;
  for (const NodeSurvey& node : surveys) {
    // It may only be slow, as in a site's prolog. If it is hung, its trials will show that.
    if (node.cpu.empty()) {
      findings.checks.push_back({"load", "", Outcome::kSkipped, {node.node}, "no answer in time"});
      admission.nodes.push_back(node.node);
      continue;
    }
    Step step{{node.node}};
    for (const Check& check : check_node(node, surveys, settings)) {
      findings.checks.push_back(check);
      if (check.outcome == Outcome::kPassed || step.outcome == Outcome::kFailed) continue;
      step.outcome = check.outcome;
      step.reason = check.detail;
    }
    if (step.outcome == Outcome::kPassed) {
      admission.nodes.push_back(node.node);
    } else {
      admission.left_out.push_back(step);
    }
    findings.facts.push_back({"cpu", node.cpu, {node.node}});
    findings.facts.push_back({"accelerator", node.accelerator, {node.node}});
  }
  findings.checks = condense(findings.checks);
  return admission;
}

std::string reason_to_skip(const Settings& settings) {
  if (settings.text("scope") == "pair" && settings.integer("nodes") == 1) {
    return "pairs need two nodes";
  }
  if (settings.integer("gpus_per_node") == 0 &&
      !mismatch(settings, "accelerator", kNoAccelerator).empty()) {
    return "it needs a GPU, and gpus_per_node is 0";
  }
  return "";
}

}  // namespace mlbench::checks
