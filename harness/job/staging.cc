#include "harness/job/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/config/references.h"
#include "harness/config/schema.h"

namespace mlbench {
namespace {

/// With no slash at its end; empty if the key is unset.
std::string source_of(const Plan& plan, const std::string& key) {
  const std::string text = plan.settings.text(key);
  return text.empty() ? "" : (Path(text) / "").lexically_normal().parent_path().string();
}

const StagedCopy* copy_holding(const std::vector<StagedCopy>& copies, const std::string& path) {
  const auto found = std::find_if(copies.begin(), copies.end(), [&](const StagedCopy& copy) {
    return (path + '/').starts_with(copy.source.string() + '/');
  });
  return found != copies.end() ? &*found : nullptr;
}

}  // namespace

Path staging_folder(const Plan& plan) {
  return Path(plan.settings.text("data.stage_to")) / ("mlbench-" + plan.user);
}

std::vector<StagedCopy> staged_copies(const Plan& plan) {
  if (plan.settings.text("data.stage_to").empty()) return {};
  std::set<std::string> sources;  // A folder sorts before its content.
  for (const std::string& key : data_keys()) sources.insert(source_of(plan, key));
  std::vector<StagedCopy> copies;
  for (const std::string& source : sources) {
    if (source.empty() || copy_holding(copies, source) != nullptr) continue;
    const std::string digest = fmt::format("{:016x}", std::hash<std::string>()(source));
    copies.push_back({source, staging_folder(plan) / digest / Path(source).filename()});
  }
  return copies;
}

Plan with_staged_data(Plan plan) {
  const std::vector<StagedCopy> copies = staged_copies(plan);
  Settings staged;
  for (const std::string& key : data_keys()) {
    const std::string source = source_of(plan, key);
    if (const StagedCopy* copy = copy_holding(copies, source)) {
      const std::string path = copy->target.string() + source.substr(copy->source.native().size());
      staged.set(key, {{escape_references(path)}, false, {"staged"}});
    }
  }
  plan.settings.overlay(staged);
  return plan;
}

}  // namespace mlbench
