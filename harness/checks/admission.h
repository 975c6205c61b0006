#pragma once

#include <map>

#include "harness/checks/log_findings.h"

namespace mlbench::checks {

struct ProgramOnNode {
  bool absent = false;
  Strings problems;  ///< The loader's complaints.
};

/// What a node said of itself before the trials.
struct NodeSurvey {
  std::string node;
  std::string cpu;  ///< Empty if it did not answer.
  std::string accelerator;
  std::map<std::string, ProgramOnNode> programs;
};

struct Admission {
  Findings findings;  ///< The `only` and `load` checks, and each node's processors as facts.
  Strings nodes;      ///< Those that are to run the trials.
  std::vector<Step> left_out;
};

Admission admit(const std::vector<NodeSurvey>& surveys, const Settings& settings);

/// Why a run needs no job to be skipped; empty if it does.
std::string reason_to_skip(const Settings& settings);

}  // namespace mlbench::checks
