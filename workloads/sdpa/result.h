#pragma once

#include <string>

#include "workloads/common/findings.h"
#include "workloads/sdpa/problem.h"

namespace mlbench::sdpa {

struct PassResult {
  std::string why_skipped;  ///< Empty if it ran.
  double milliseconds = 0;
  double error = 0;  ///< Relative, of the worst tile. NaN if a result is not a number.

  bool ran() const { return why_skipped.empty(); }
};

struct Result {
  PassResult forward;
  PassResult backward;
};

/// Those of cudnn-frontend's benchmark, after the node and GPU.
std::string column_names();

/// Notes a row, and for each pass a metric, a skip or a fault.
void note_result(Findings& findings, const Place& gpu, const Problem& problem,
                 const Result& result);

}  // namespace mlbench::sdpa
