#include "harness/run/record_files.h"

#include "support/json.h"

namespace mlbench {
namespace {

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
      .released_ms = json.value("released_ms", Json()).get<std::optional<int64_t>>(),
      .directory_inode = json.value("directory_inode", Json()).get<std::optional<uint64_t>>(),
      .retries_failed = json.value("retries_failed", false),
      .changes = json.value("changes", std::map<std::string, std::string>())};
  for (const Json& job : json.value("after", Json::array())) {
    if (const auto handle = decode_handle(job)) submission.after.push_back(*handle);
  }
  return submission;
}

template <typename State>
Verdict<State> decode_verdict(const Json& json) {
  const std::string name = json.at("state");
  const std::optional<State> state = state_named<State>(name);
  if (!state)
    throw std::invalid_argument(fmt::format("'{}' is not a valid state for this record", name));
  return {*state, json.at("reason")};
}

/// Decodes the verdict of a job that did not finish. Such a verdict is never a success.
RunVerdict decode_end(const Json& json) {
  using enum RunState;
  RunVerdict end = decode_verdict<RunState>(json);
  for (const RunState state : {kFailed, kSkipped, kCancelled, kLost}) {
    if (end.state == state) return end;
  }
  throw std::invalid_argument(
      fmt::format("'{}' is not a valid end state for a job", name_of(end.state)));
}

template <typename Decode>
auto read_record(const Path& file, Decode decode) try {
  return decode_json_file(file, decode);
} catch (const std::invalid_argument& error) {
  throw InputError("{} is damaged: {}", file.string(), error.what());
}

JobStatus decode_status(const Json& json) {
  return {.verdict = decode_verdict<JobState>(json),
          .nodes = json.at("nodes"),
          .started_ms = json.at("started_ms"),
          .finished_ms = json.at("finished_ms").get<std::optional<int64_t>>()};
}

Attempt decode_attempt(const Json& json) {
  Attempt attempt{.trial = json.at("trial"),
                  .number = json.at("attempt"),
                  .job = json.at("job"),
                  .seed = json.at("seed"),
                  .verdict = decode_verdict<TrialState>(json),
                  .exit_code = json.at("exit_code").get<std::optional<int>>(),
                  .nodes = json.at("nodes"),
                  .started_ms = json.at("started_ms"),
                  .finished_ms = json.at("finished_ms").get<std::optional<int64_t>>(),
                  .clock_offset_ms = json.at("clock_offset_ms"),
                  .clock_step_ms = json.value("clock_step_ms", int64_t{0}),
                  .cut_short = json.value("cut_short", false),
                  .has_checks_file = json.value("has_checks_file", false)};
  for (const Json& pause : json.value("pauses", Json::array())) {
    attempt.pauses.push_back({pause.at(0), pause.at(1)});
  }
  return attempt;
}

}  // namespace

std::string record_text(const JobSubmission& submission) {
  Json after = Json::array();
  for (const JobHandle& job : submission.after) after.push_back(encode_handle(job));
  return to_indented_text({{"submitted_ms", submission.submitted_ms},
                           {"handle", encode_handle(submission.handle)},
                           {"submitter", encode_handle(submission.submitter)},
                           {"held", submission.held},
                           {"released_ms", submission.released_ms},
                           {"after", after},
                           {"directory_inode", submission.directory_inode},
                           {"retries_failed", submission.retries_failed},
                           {"changes", submission.changes}});
}

std::string record_text(const JobStatus& status) {
  return to_indented_text({{"state", name_of(status.verdict.state)},
                           {"reason", status.verdict.reason},
                           {"nodes", status.nodes},
                           {"started_ms", status.started_ms},
                           {"finished_ms", status.finished_ms}});
}

std::string record_text(const RunVerdict& end) {
  return to_indented_text({{"state", name_of(end.state)}, {"reason", end.reason}});
}

std::string record_text(const Attempt& attempt) {
  Json pauses = Json::array();
  for (const Pause& pause : attempt.pauses) pauses.push_back({pause.begin_ms, pause.end_ms});
  return to_indented_text({{"trial", attempt.trial},
                           {"attempt", attempt.number},
                           {"job", attempt.job},
                           {"seed", attempt.seed},
                           {"state", name_of(attempt.verdict.state)},
                           {"reason", attempt.verdict.reason},
                           {"exit_code", attempt.exit_code},
                           {"nodes", attempt.nodes},
                           {"started_ms", attempt.started_ms},
                           {"finished_ms", attempt.finished_ms},
                           {"clock_offset_ms", attempt.clock_offset_ms},
                           {"pauses", pauses},
                           {"clock_step_ms", attempt.clock_step_ms},
                           {"cut_short", attempt.cut_short},
                           {"has_checks_file", attempt.has_checks_file}});
}

JobSubmission read_submission(const Path& file) {
  return decode_json_file(file, decode_submission);
}

JobStatus read_status(const Path& file) { return read_record(file, decode_status); }

RunVerdict read_end(const Path& file) { return read_record(file, decode_end); }

Attempt read_attempt(const Path& file) { return read_record(file, decode_attempt); }

}  // namespace mlbench
