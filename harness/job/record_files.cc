#include "harness/job/record_files.h"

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
      .released_ms = json.value("released_ms", Json()).get<std::optional<int64_t>>()};
  for (const Json& job : json.value("after", Json::array())) {
    if (const auto handle = decode_handle(job)) submission.after.push_back(*handle);
  }
  return submission;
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

}  // namespace

std::string record_text(const JobSubmission& submission) {
  Json after = Json::array();
  for (const JobHandle& job : submission.after) after.push_back(encode_handle(job));
  return to_indented_text({{"submitted_ms", submission.submitted_ms},
                           {"handle", encode_handle(submission.handle)},
                           {"submitter", encode_handle(submission.submitter)},
                           {"held", submission.held},
                           {"released_ms", submission.released_ms},
                           {"after", after}});
}

std::string record_text(const JobStatus& status) {
  return to_indented_text({{"state", status.verdict.state},
                           {"reason", status.verdict.reason},
                           {"nodes", status.nodes},
                           {"started_ms", status.started_ms},
                           {"finished_ms", status.finished_ms}});
}

std::string record_text(const Verdict& end) {
  return to_indented_text({{"state", end.state}, {"reason", end.reason}});
}

std::string record_text(const Attempt& attempt) {
  return to_indented_text({{"trial", attempt.trial},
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

JobSubmission read_submission(const Path& file) {
  return decode_json_file(file, decode_submission);
}

JobStatus read_status(const Path& file) { return decode_json_file(file, decode_status); }

Verdict read_verdict(const Path& file) { return decode_json_file(file, decode_verdict); }

Attempt read_attempt(const Path& file) { return decode_json_file(file, decode_attempt); }

}  // namespace mlbench
