#include "harness/site/diagnosis.h"

#include <array>

#include "harness/report/table.h"
#include "support/json.h"

namespace mlbench::site {
namespace {

std::string name_of(Health health) {
  constexpr std::array kNames = {"ok", "skipped", "warning", "failed"};
  return kNames.at(static_cast<size_t>(health));
}

}  // namespace

std::string diagnoses_text(const std::string& system, const Diagnoses& diagnoses) {
  Table table({"", "", ""});
  for (const Diagnosis& one : diagnoses) {
    table.add_row({one.health == Health::kFailed ? "FAILED" : name_of(one.health), one.subject,
                   printable(one.detail)});
    if (!one.fix.empty()) table.add_row({"", "", "Fix: " + printable(one.fix)});
  }
  return fmt::format("System {}\n{}", printable(system), table.render("  "));
}

std::string diagnoses_json(const std::string& system, const Diagnoses& diagnoses) {
  Json checks = Json::array();
  for (const Diagnosis& one : diagnoses) {
    checks.push_back({{"name", one.subject},
                      {"state", name_of(one.health)},
                      {"detail", one.detail},
                      {"fix", one.fix.empty() ? Json() : Json(one.fix)}});
  }
  return to_indented_text({{"system", system}, {"checks", checks}});
}

}  // namespace mlbench::site
