#pragma once

// The records of jobs and attempts as they are stored.

#include <string>

#include "harness/job/records.h"
#include "support/files.h"

namespace mlbench {

std::string record_text(const JobSubmission& submission);
std::string record_text(const JobStatus& status);
std::string record_text(const Verdict& end);
std::string record_text(const Attempt& attempt);

/// These throw InputError for a damaged file.
JobSubmission read_submission(const Path& file);
JobStatus read_status(const Path& file);
Verdict read_verdict(const Path& file);
Attempt read_attempt(const Path& file);

}  // namespace mlbench
