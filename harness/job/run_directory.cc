#include "harness/job/run_directory.h"

#include <algorithm>

#include "harness/job/plan_file.h"
#include "harness/job/record_files.h"
#include "support/error.h"

namespace mlbench {

RunDirectory::RunDirectory(const Path& path) : path_(fs::absolute(path).lexically_normal()) {
  if (!path_.has_filename()) path_ = path_.parent_path();
}

Path RunDirectory::preferred_path(const Path& results, const Plan& plan) {
  return results /
         fmt::format("{}_{}", plan.benchmark, format_time(plan.submitted_ms, "%Y%m%d_%H%M%S"));
}

RunDirectory RunDirectory::create(const Path& results, const Plan& plan) {
  const Path preferred = preferred_path(results, plan);
  Path path = preferred;
  try {
    fs::create_directories(results);
    for (int copy = 2; !fs::create_directory(path); ++copy) {
      path = fmt::format("{}_{}", preferred.string(), copy);
    }
    for (const char* folder : {"jobs", "attempts"}) fs::create_directory(path / folder);
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot make a run directory in {}: {}", results.string(),
                     error.code().message());
  }
  return RunDirectory(path);
}

bool RunDirectory::has_plan() const {
  std::error_code unreadable;
  return fs::exists(plan_file(), unreadable);
}

int64_t RunDirectory::stamp() const {
  std::error_code missing;
  const auto newest = std::max(fs::last_write_time(path_ / "jobs", missing),
                               fs::last_write_time(plan_file(), missing));
  return newest.time_since_epoch().count();
}

std::string RunDirectory::job_name(int job) const {
  return job == 0 ? id() : fmt::format("{}.{}", id(), job);
}

Path RunDirectory::result_file(int trial) const {
  return path_ / fmt::format("result_{}.txt", trial);
}

Path RunDirectory::checks_file(const Attempt& attempt) const {
  return path_ / "checks" / attempt_file(attempt, ".json").filename();
}

Path RunDirectory::step_folder(const Attempt& attempt) const {
  return path_ / "steps" / attempt_file(attempt, "").filename();
}

Path RunDirectory::log_of(const Attempt& attempt) const {
  const Path aside = attempt_file(attempt, ".log");
  return fs::exists(aside) ? aside : result_file(attempt.trial);
}

Plan RunDirectory::read_plan() const { return read_plan_file(plan_file()); }

std::vector<Job> RunDirectory::read_jobs() const {
  std::vector<Job> jobs;
  for (int index = 0; fs::exists(job_file(index, ".json")); ++index) {
    Job job{.index = index,
            .submission = read_submission(job_file(index, ".json")),
            .cancel_requested = cancel_requested(index)};
    if (const Path file = job_file(index, ".end.json"); fs::exists(file)) {
      job.end = read_verdict(file);
    }
    if (const Path file = job_file(index, ".status.json"); fs::exists(file)) {
      job.status = read_status(file);
    }
    jobs.push_back(std::move(job));
  }
  if (jobs.empty()) throw InputError("{} is damaged: jobs/0.json is missing", path_.string());
  return jobs;
}

std::vector<Attempt> RunDirectory::read_attempts() const {
  std::vector<Attempt> attempts;
  for (const Path& file : list_folder(path_ / "attempts")) {
    if (file.extension() == ".json") attempts.push_back(read_attempt(file));
  }
  std::sort(attempts.begin(), attempts.end(), [](const Attempt& a, const Attempt& b) {
    return std::tie(a.trial, a.number) < std::tie(b.trial, b.number);
  });
  return attempts;
}

void RunDirectory::write_plan(const Plan& plan) const {
  write_atomically(plan_file(), plan_to_json(plan));
}

void RunDirectory::write_submission(int job, const JobSubmission& submission) const {
  write_atomically(job_file(job, ".json"), record_text(submission));
}

bool RunDirectory::claim_job(int job, const JobSubmission& submission) const {
  return create_atomically(job_file(job, ".json"), record_text(submission));
}

void RunDirectory::write_telemetry_settings(const Plan& plan) const {
  fs::create_directories(path_ / "telemetry");
  write_atomically(path_ / "telemetry/settings.yaml", telemetry_yaml(plan));
}

void RunDirectory::write_status(int job, const JobStatus& status) const {
  write_atomically(job_file(job, ".status.json"), record_text(status));
}

void RunDirectory::write_end(int job, const Verdict& end) const {
  write_atomically(job_file(job, ".end.json"), record_text(end));
}

void RunDirectory::write_attempt(const Attempt& attempt) const {
  write_atomically(attempt_file(attempt, ".json"), record_text(attempt));
}

void RunDirectory::set_cancel_requested(int job, bool requested) const {
  if (requested) {
    write_atomically(job_file(job, ".cancel"), "");
  } else {
    fs::remove(job_file(job, ".cancel"));
  }
}

bool RunDirectory::cancel_requested(int job) const { return fs::exists(job_file(job, ".cancel")); }

void RunDirectory::set_log_aside(const Attempt& attempt) const {
  const Path log = result_file(attempt.trial);
  if (fs::exists(log)) fs::rename(log, attempt_file(attempt, ".log"));
}

Path RunDirectory::job_file(int job, std::string_view suffix) const {
  return path_ / "jobs" / fmt::format("{}{}", job, suffix);
}

Path RunDirectory::attempt_file(const Attempt& attempt, std::string_view suffix) const {
  return path_ / "attempts" / fmt::format("{}.{}{}", attempt.trial, attempt.number, suffix);
}

}  // namespace mlbench
