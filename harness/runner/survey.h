#pragma once

#include "harness/checks/admission.h"
#include "harness/runner/job_context.h"

namespace mlbench {

/// Asks each node what processors it has and whether the programs load there, and records that.
/// Throws Error if the run needs all its nodes and one is unfit.
checks::Admission survey_nodes(const JobContext& context);

}  // namespace mlbench
