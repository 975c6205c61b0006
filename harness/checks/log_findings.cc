#include "harness/checks/log_findings.h"

#include <algorithm>
#include <cmath>

#include "harness/checks/records.h"
#include "support/error.h"
#include "support/printable.h"

namespace mlbench::checks {
namespace {

/// What a log has said of a metric that the benchmark declares.
struct Series {
  int64_t count = 0;
  double value = 0;
  std::optional<Check> flaw;

  void add(double number, std::string_view take) {
    if (count++ == 0 || take.empty() || take == "last") {
      value = number;
    } else if (take == "min" || take == "max") {
      value = take == "min" ? std::min(value, number) : std::max(value, number);
    } else if (take == "mean" || take == "sum") {
      value += take == "sum" ? number : (number - value) / static_cast<double>(count);
    }
  }
};

class Examiner {
 public:
  Examiner(const Step& step, const Rules& rules) : step_(step), rules_(rules) {}

  Findings examine() {
    Findings findings = read_records(step_, [&](const mllog::RecordView& record, int64_t line) {
      take_declared_metrics(record, line);
    });
    search();
    const bool shows_a_fault = has_fault(findings);
    add_declared_metrics(findings);
    std::vector<Check>& checks = findings.checks;
    const auto is_skip = [](const Check& check) { return check.kind == "skip"; };
    const auto skip = std::find_if(checks.begin(), checks.end(), is_skip);
    Check run = check("run", "", step_.outcome, step_.reason);
    if (!run.failed() && !shows_a_fault && skip != checks.end() && findings.metrics.empty() &&
        findings.facts.empty()) {
      return {{check("run", "", Outcome::kSkipped, skip->detail)}};
    }
    checks.insert(checks.begin(), of_patterns_.begin(), of_patterns_.end());
    checks.insert(checks.begin(), std::move(run));
    return findings;
  }

 private:
  Check check(const char* kind, const std::string& name, Outcome outcome, std::string detail,
              int64_t line = 0) const {
    return {kind,
            name,
            outcome,
            step_.place,
            std::move(detail),
            line > 0 ? fmt::format("{}:{}", step_.log_name, line) : step_.log_name};
  }

  void note(const std::string& name, std::optional<double> number, std::string_view text,
            int64_t line) {
    Series& series = series_[name];
    if (number && std::isfinite(*number)) {
      series.add(*number, rules_.metrics.at(name).take);
    } else if (!series.flaw) {
      const std::string detail = fmt::format("'{}' is no finite number", shortened(text, 60));
      series.flaw = check("metric", name, Outcome::kFailed, detail, line);
    }
  }

  void take_declared_metrics(const mllog::RecordView& record, int64_t line) {
    for (const auto& [name, rule] : rules_.metrics) {
      if (rule.mllog == record.key) {
        note(name, record.value().number(), record.value_json, line);
      } else if (rule.mllog.starts_with(record.key + '.')) {
        const mllog::Value value = record.value();
        const std::string member = rule.mllog.substr(record.key.size() + 1);
        if (value.has(member)) note(name, value[member].number(), value[member].to_json(), line);
      }
    }
  }

  void search() {
    std::vector<Search> searches;
    const auto seek = [&](const char* kind, const std::map<std::string, Pattern>& patterns,
                          Outcome if_absent, Outcome if_found) {
      for (const auto& [name, pattern] : patterns) {
        const size_t index = of_patterns_.size();
        of_patterns_.push_back(check(kind, name, if_absent, "no line matches " + pattern.text()));
        searches.push_back({pattern, false, [=, this](const Match& match) {
                              Check& result = of_patterns_[index];
                              result = check(kind, result.name, if_found, match.excerpt(),
                                             match.line_number);
                              return false;
                            }});
      }
    };
    seek("require", rules_.required, Outcome::kFailed, Outcome::kPassed);
    seek("forbid", rules_.forbidden, Outcome::kPassed, Outcome::kFailed);
    for (const auto& metric : rules_.metrics) {
      if (!metric.second.pattern) continue;
      searches.push_back({*metric.second.pattern, true, [&](const Match& match) {
                            note(metric.first, parse_number(trim(match.group)), match.group,
                                 match.line_number);
                            return metric.second.take != "first";
                          }});
    }
    if (!searches.empty()) search_log(step_.log, searches);
  }

  /// A skip explains what a log lacks, but nothing wrong that it has.
  bool has_fault(const Findings& records) const {
    const auto is_forbidden = [](const Check& one) { return one.kind == "forbid" && one.failed(); };
    const auto is_flawed = [](const auto& series) { return series.second.flaw.has_value(); };
    return std::any_of(records.checks.begin(), records.checks.end(), std::mem_fn(&Check::failed)) ||
           std::any_of(of_patterns_.begin(), of_patterns_.end(), is_forbidden) ||
           std::any_of(series_.begin(), series_.end(), is_flawed);
  }

  void add_declared_metrics(Findings& findings) {
    for (const auto& [name, rule] : rules_.metrics) {
      const Series& series = series_[name];
      if (series.flaw) {
        findings.checks.push_back(*series.flaw);
      } else if (!std::isfinite(series.value)) {
        findings.checks.push_back(check("metric", name, Outcome::kFailed, "its values overflow"));
      } else if (series.count > 0) {
        findings.metrics.push_back({name, series.value, rule.unit, rule.better, step_.place});
      } else if (step_.outcome == Outcome::kPassed) {
        findings.checks.push_back(check("metric", name, Outcome::kFailed,
                                        rule.pattern ? "no line matches " + rule.pattern->text()
                                                     : "no record has " + rule.mllog));
      }
    }
  }

  const Step& step_;
  const Rules& rules_;
  std::vector<Check> of_patterns_;
  std::map<std::string, Series> series_;
};

}  // namespace

Findings examine(const Step& step, const Rules& rules) {
  Check run{"run", "", step.outcome, step.place, step.reason, step.log_name};
  try {
    if (!step.log.empty()) return Examiner(step, rules).examine();
  } catch (const InputError& unreadable) {
    if (!run.failed()) run.detail = unreadable.what();
    run.outcome = Outcome::kFailed;
  }
  return {{run}};
}

}  // namespace mlbench::checks
