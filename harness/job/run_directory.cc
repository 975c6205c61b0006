#include "harness/job/run_directory.h"

#include <algorithm>

#include "support/json.h"

namespace mlbench {
namespace {

constexpr int kFormat = 1;

Plan decode_plan(const Json& json) {
  Plan plan{.group = json.at("group"),
            .benchmark = json.at("benchmark"),
            .system = json.at("system"),
            .user = json.at("user"),
            .version = json.at("version"),
            .submitted_ms = json.at("submitted_ms"),
            .tags = json.at("tags"),
            .position = json.value("position", 0),
            .swept = json.value("swept", Strings()),
            .max_running = json.value("max_running", 0)};
  for (const auto& [key, entry] : json.at("settings").items()) {
    const Json& value = entry.at("value");
    Setting setting{.is_list = value.is_array(), .origin = {entry.at("origin")}};
    if (value.is_array()) setting.items = value;
    if (value.is_string()) setting.items = {value.get<std::string>()};
    plan.settings.set(key, std::move(setting));
  }
  return plan;
}

std::optional<JobHandle> decode_handle(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return JobHandle{json.at("cluster"), json.at("id"), json.at("stamp"), json.value("name", "")};
}

Json encode_handle(const std::optional<JobHandle>& job) {
  if (!job) return nullptr;
  return {{"cluster", job->cluster}, {"id", job->id}, {"stamp", job->stamp}, {"name", job->name}};
}

JobSubmission decode_submission(const Json& json) {
  JobSubmission submission{
      .submitted_ms = json.at("submitted_ms"),
      .handle = decode_handle(json.at("handle")),
      .submitter = decode_handle(json.value("submitter", Json())),
      .held = json.value("held", false),
      .released_ms = json.value("released_ms", Json()).get<std::optional<int64_t>>()};
  for (const Json& job : json.value("after", Json::array())) {
    if (const auto handle = decode_handle(job)) submission.after.push_back(*handle);
  }
  return submission;
}

std::string encode_submission(const JobSubmission& submission) {
  Json after = Json::array();
  for (const JobHandle& job : submission.after) after.push_back(encode_handle(job));
  return to_indented_text({{"submitted_ms", submission.submitted_ms},
                           {"handle", encode_handle(submission.handle)},
                           {"submitter", encode_handle(submission.submitter)},
                           {"held", submission.held},
                           {"released_ms", submission.released_ms},
                           {"after", after}});
}

Verdict decode_verdict(const Json& json) {
  return {json.at("state").get<std::string>(), json.at("reason").get<std::string>()};
}

JobStatus decode_status(const Json& json) {
  return {.verdict = decode_verdict(json),
          .nodes = json.at("nodes"),
          .started_ms = json.at("started_ms"),
          .finished_ms = json.at("finished_ms").get<std::optional<int64_t>>()};
}

Attempt decode_attempt(const Json& json) {
  return {.trial = json.at("trial"),
          .number = json.at("attempt"),
          .job = json.at("job"),
          .seed = json.at("seed"),
          .verdict = decode_verdict(json),
          .exit_code = json.at("exit_code").get<std::optional<int>>(),
          .nodes = json.at("nodes"),
          .started_ms = json.at("started_ms"),
          .finished_ms = json.at("finished_ms").get<std::optional<int64_t>>(),
          .clock_offset_ms = json.at("clock_offset_ms")};
}

void write_json(const Path& path, const Json& json) {
  write_atomically(path, to_indented_text(json));
}

}  // namespace

std::string plan_to_json(const Plan& plan) {
  Json settings = Json::object();
  for (const auto& [key, setting] : plan.settings.all()) {
    Json value = setting.items;
    if (!setting.is_list) value = setting.items.empty() ? Json() : Json(setting.text());
    settings[key] = {{"value", value}, {"origin", setting.origin.describe()}};
  }
  return to_indented_text({{"format", kFormat},
                           {"version", plan.version},
                           {"group", plan.group},
                           {"benchmark", plan.benchmark},
                           {"system", plan.system},
                           {"user", plan.user},
                           {"submitted_ms", plan.submitted_ms},
                           {"tags", plan.tags},
                           {"position", plan.position},
                           {"swept", plan.swept},
                           {"max_running", plan.max_running},
                           {"settings", settings}});
}

void write_runtime_results(const RunDirectory& run) {
  try {
    const Captured report =
        capture({.argv = {program_folder() / "find_runtime", run.path()}}, Seconds(300));
    write_atomically(run.path() / "runtime_results.txt", report.output + report.errors);
  } catch (const Error& error) {
    warn(fmt::format("{} has no runtime_results.txt: {}", run.id(), error.what()));
  }
}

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

Plan RunDirectory::read_plan() const {
  return decode_json_file(plan_file(), [&](const Json& json) {
    if (const int format = json.at("format"); format > kFormat) {
      throw InputError(
          "{} has format version {}, but this mlbench knows only up to {}; use a newer one",
          path_.string(), format, kFormat);
    }
    return decode_plan(json);
  });
}

std::vector<Job> RunDirectory::read_jobs() const {
  std::vector<Job> jobs;
  for (int index = 0; fs::exists(job_file(index, ".json")); ++index) {
    Job job{.index = index,
            .submission = decode_json_file(job_file(index, ".json"), decode_submission),
            .cancel_requested = cancel_requested(index)};
    if (const Path file = job_file(index, ".end.json"); fs::exists(file)) {
      job.end = decode_json_file(file, decode_verdict);
    }
    if (const Path file = job_file(index, ".status.json"); fs::exists(file)) {
      job.status = decode_json_file(file, decode_status);
    }
    jobs.push_back(std::move(job));
  }
  if (jobs.empty()) throw InputError("{} is damaged: jobs/0.json is missing", path_.string());
  return jobs;
}

std::vector<Attempt> RunDirectory::read_attempts() const {
  std::vector<Attempt> attempts;
  for (const Path& file : list_folder(path_ / "attempts")) {
    if (file.extension() == ".json") attempts.push_back(decode_json_file(file, decode_attempt));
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
  write_atomically(job_file(job, ".json"), encode_submission(submission));
}

bool RunDirectory::claim_job(int job, const JobSubmission& submission) const {
  return create_atomically(job_file(job, ".json"), encode_submission(submission));
}

void RunDirectory::write_telemetry_settings(const Plan& plan) const {
  std::string yaml;
  for (const std::string& key : plan.settings.keys_in("telemetry")) {
    const Setting& setting = *plan.settings.find(key);
    const Json value = setting.is_list ? Json(setting.items) : Json(setting.text());
    yaml += fmt::format("{}: {}\n", key, to_one_line(value));
  }
  fs::create_directories(path_ / "telemetry");
  write_atomically(path_ / "telemetry/settings.yaml", yaml);
}

void RunDirectory::write_status(int job, const JobStatus& status) const {
  write_json(job_file(job, ".status.json"), {{"state", status.verdict.state},
                                             {"reason", status.verdict.reason},
                                             {"nodes", status.nodes},
                                             {"started_ms", status.started_ms},
                                             {"finished_ms", status.finished_ms}});
}

void RunDirectory::write_end(int job, const Verdict& end) const {
  write_json(job_file(job, ".end.json"), {{"state", end.state}, {"reason", end.reason}});
}

void RunDirectory::write_attempt(const Attempt& attempt) const {
  write_json(attempt_file(attempt, ".json"), {{"trial", attempt.trial},
                                              {"attempt", attempt.number},
                                              {"job", attempt.job},
                                              {"seed", attempt.seed},
                                              {"state", attempt.verdict.state},
                                              {"reason", attempt.verdict.reason},
                                              {"exit_code", attempt.exit_code},
                                              {"nodes", attempt.nodes},
                                              {"started_ms", attempt.started_ms},
                                              {"finished_ms", attempt.finished_ms},
                                              {"clock_offset_ms", attempt.clock_offset_ms}});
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
