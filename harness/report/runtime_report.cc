#include "harness/report/runtime_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/report/escape.h"
#include "harness/report/table.h"

namespace mlbench {
namespace {

using mlperf::LoggedRun;
using mlperf::ResultSet;
using report::csv_number;
using report::csv_text;

std::string result_of(const LoggedRun& run) {
  std::string text(run.status());
  if (run.disqualified) text += ", but disqualified";
  if (const auto minutes = run.elapsed_minutes()) {
    text += fmt::format(" {} {:.1f} min", run.running ? "for" : "after", *minutes);
  } else if (run.running) {
    text += ", before run_start";
  }
  return run.status() == "failed" ? text + ": " + run.failure() : text;
}

std::string progress_of(const mllog::Summary& log) {
  if (!log.progress) return "-";
  return log.progress_field == "epoch_num" ? fmt::format("epoch {:.6g}", *log.progress)
                                           : fmt::format("{:.0f} samples", *log.progress);
}

std::string runs_text(const ResultSet& set) {
  const bool has_energy = std::any_of(set.runs.begin(), set.runs.end(),
                                      [](const LoggedRun& run) { return run.watts.has_value(); });
  Strings headings = {"Log", ">Minutes", ">Quality", "Progress", "Result"};
  if (has_energy) headings.insert(headings.begin() + 2, ">Joules");
  Table table(headings);
  for (const LoggedRun& run : set.runs) {
    Strings row = {run.file.filename(), cell(run.minutes(), 4), cell(run.log.quality, 5),
                   progress_of(run.log), result_of(run)};
    if (has_energy) row.insert(row.begin() + 2, cell(run.energy_joules(), 0));
    table.add_row(row);
  }
  return table.empty() ? "" : table.render("  ") + '\n';
}

std::string totals_text(const ResultSet& set) {
  Table table({"", ""});
  std::string converged = fmt::format("{} of {}", set.converged(), set.runs.size());
  if (set.disqualified() > 0) converged += fmt::format(", but {} disqualified", set.disqualified());
  table.add_row({"Converged", converged});
  if (set.mean_minutes()) table.add_row({"Mean", cell(set.mean_minutes(), 4) + " min"});
  if (const auto deviation = set.deviation_minutes()) {
    const std::vector<double> minutes = set.converged_minutes();
    table.add_row({"Spread", fmt::format("{:.4f} to {:.4f} min, standard deviation {:.4f}",
                                         minutes.front(), minutes.back(), *deviation)});
  }
  const std::string note = score_note(set);
  if (const auto score = set.score_minutes()) {
    table.add_row({"Score", fmt::format("{:.4f} min (unverified)", *score)});
    if (!note.empty()) table.add_row({"", note});
    if (set.scaling_factor) {
      table.add_row({"Scaling", fmt::format("{:.6f}, from scaling.json, is in the score",
                                            *set.scaling_factor)});
    }
  } else {
    table.add_row({"Score", "none; " + note});
  }
  if (const std::string_view covered = set.energy_covers(); !covered.empty()) {
    const std::string joules =
        set.energy_joules() ? cell(set.energy_joules(), 0) + " J" : "see each run";
    table.add_row({"Energy", fmt::format("{} ({})", joules, covered)});
  }
  if (!set.caveats().empty()) table.add_row({"Caveats", join(set.caveats(), ", ")});
  for (const std::string& warning : set.warnings) table.add_row({"Warning", warning});
  return table.render("  ");
}

}  // namespace

std::string score_note(const ResultSet& set) {
  if (!set.rule) return "no MLPerf rule is known for this benchmark";
  const int required = set.rule->runs;
  if (std::ssize(set.runs) < required) return fmt::format("a valid score needs {} runs", required);
  if (set.scaling_unreadable) return "scaling.json gives no factor";
  if (!set.score_minutes()) {
    return fmt::format("at most {} may fail{}", count_of(set.rule->dropped, "run"),
                       set.disqualified() > 0 ? ", and a disqualified run counts as failed" : "");
  }
  Strings notes;
  if (std::ssize(set.runs) > required) {
    const std::optional<double> median = set.median_window().score_minutes();
    notes.push_back(fmt::format(
        "the summarizer's figure over all {} runs; a submission takes {}, and the median window of "
        "that many gives {} min",
        set.runs.size(), required, cell(median, 4)));
  }
  if (std::any_of(set.runs.begin(), set.runs.end(), [](const auto& run) { return run.running; })) {
    notes.emplace_back("a run in progress counts as the slowest");
  }
  return join(notes, "; ");
}

std::string runtime_text(const std::vector<ResultSet>& sets) {
  Strings parts;
  for (const ResultSet& set : sets) {
    parts.push_back(fmt::format("{} in {}\n\n{}{}",
                                set.benchmark.empty() ? "Runs" : printable(set.benchmark),
                                printable(set.path.string()), runs_text(set), totals_text(set)));
  }
  return join(parts, "\n");
}

std::string runtime_csv(const std::vector<ResultSet>& sets) {
  std::string text =
      "path,benchmark,file,status,minutes,quality,progress,seed,run_energy_joules,reason,"
      "score_minutes,mean_minutes,scaling_factor,energy_joules,runs_required,caveats,"
      "energy_covers\n";
  for (const ResultSet& set : sets) {
    const std::string totals =
        join({csv_number(set.score_minutes()), csv_number(set.mean_minutes()),
              csv_number(set.scaling_factor), csv_number(set.energy_joules()),
              set.rule ? std::to_string(set.rule->runs) : "", csv_text(join(set.caveats(), "; ")),
              std::string(set.energy_covers())},
             ",");
    for (const LoggedRun& run : set.runs) {
      text += join({csv_text(set.path.native()), csv_text(set.benchmark),
                    csv_text(run.file.filename().native()), std::string(run.status()),
                    csv_number(run.minutes()), csv_number(run.log.quality),
                    csv_number(run.log.progress), csv_number(run.log.seed),
                    csv_number(run.energy_joules()), csv_text(run.failure()), totals},
                   ",") +
              '\n';
    }
  }
  return text;
}

}  // namespace mlbench
