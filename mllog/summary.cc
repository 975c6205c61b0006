#include "mllog/summary.h"

#include "mllog/parser.h"
#include "support/line_reader.h"

namespace mlbench::mllog {
namespace {

void note_evaluation(const Record& record, Summary& summary) {
  summary.quality = record.value.number();
  for (const char* field : {"samples_count", "epoch_num"}) {
    if (const auto progress = record.metadata[field].number()) {
      summary.progress = progress;
      summary.progress_field = field;
    }
  }
}

/// Throws BrokenRecord for a record that would make the run's time meaningless.
void note(const Record& record, Summary& summary) {
  ++summary.records;
  const std::string text = record.value.text().value_or("");
  if (record.key == "run_start") {
    if (summary.start_ms) throw BrokenRecord("a second run_start");
    summary.start_ms = record.time_ms;
  } else if (record.key == "run_stop" && !summary.stop_ms) {
    if (!summary.start_ms || record.time_ms < *summary.start_ms) {
      throw BrokenRecord("run_stop comes before run_start");
    }
    summary.stop_ms = record.time_ms;
    summary.status = record.metadata["status"].text().value_or("");
  } else if (record.key == "eval_accuracy") {
    note_evaluation(record, summary);
  } else if (record.key == "submission_benchmark") {
    summary.benchmark = text;
  } else if (record.key == "seed") {
    summary.seed = record.value.integer();
  } else if (record.key == kStatsKey) {
    for (const auto& [name, value] : record.value.members()) {
      if (const auto number = value.number()) summary.stats[name] = *number;
    }
  } else if (record.key == kProvenanceKey) {
    for (const auto& [name, value] : record.value.members()) {
      summary.provenance[name] = value.text().value_or(value.to_json());
    }
  } else if (record.key == kCaveatKey && !contains(summary.caveats, text)) {
    summary.caveats.push_back(text);
  } else if (record.key == kErrorKey && summary.error.empty()) {
    summary.error = text;
  }
}

/// Slurm reports on a step after its program has given the cause, so it counts only if it is first.
void note_words(std::string_view line, Summary& summary) {
  constexpr size_t kLongest = 300;
  const bool from_slurm = line.starts_with("srun: ") || line.starts_with("slurmstepd");
  if (line.empty() || (from_slurm && !summary.last_words.empty())) return;
  summary.last_words = line.substr(0, kLongest);
}

}  // namespace

std::optional<double> Summary::seconds() const {
  if (!damage.empty() || !start_ms || !stop_ms) return std::nullopt;
  return (*stop_ms - *start_ms) / 1000;
}

std::string Summary::failure() const {
  if (converged()) return "";
  if (!error.empty()) return error;
  if (!damage.empty()) return damage;
  if (!start_ms) return "the log has no run_start";
  if (!stop_ms) return "the log has no run_stop";
  return status.empty() ? "run_stop has no status" : fmt::format("run_stop has status {}", status);
}

Summary summarize(const Path& log) {
  Summary summary;
  LineReader reader(log);
  while (const auto line = reader.next()) {
    try {
      if (const auto record = parse_line(*line)) {
        note(*record, summary);
      } else {
        note_words(trim(*line), summary);
      }
    } catch (const BrokenRecord& broken) {
      if (!summary.damage.empty()) continue;
      summary.damage =
          fmt::format("{}:{}: {}", log.filename().string(), reader.line_number(), broken.what());
    }
  }
  return summary;
}

}  // namespace mlbench::mllog
