#include "harness/job/results.h"

#include <algorithm>

#include "harness/job/collect.h"
#include "support/error.h"

namespace mlbench {
namespace {

template <typename Predicate>
std::vector<RunRow> matching(std::vector<RunRow> runs, Predicate wanted) {
  std::erase_if(runs, [&](const RunRow& run) { return !wanted(run); });
  return runs;
}

Strings ids_of(const std::vector<RunRow>& runs) {
  Strings ids;
  for (const RunRow& run : runs) ids.push_back(run.id);
  return ids;
}

std::vector<RunRow> latest_submission(const std::vector<RunRow>& runs, const Path& folder) {
  const std::string user = user_name();
  const auto newest =
      std::find_if(runs.rbegin(), runs.rend(), [&](const RunRow& run) { return run.user == user; });
  if (newest == runs.rend()) throw InputError("{} has no run in {}", user, folder.string());
  return matching(runs, [&](const RunRow& run) {
    return run.group == newest->group && run.submitted_ms == newest->submitted_ms;
  });
}

}  // namespace

Results::Results(const Path& folder, Database::Content content) : folder_(folder) {
  try {
    database_.emplace(folder, content);
    index_what_is_new();
  } catch (const sqlite::Unwritable& error) {
    warn(fmt::format("{}; indexing in memory", error.what()));
    database_.emplace(folder, Database::Content::kCopy);
    index_what_is_new();
  }
}

void Results::index_what_is_new() {
  auto stale = database_->stamps();
  std::vector<RunState> changed;
  const auto unless_unreadable = [&](const RunDirectory& run, const auto& read) {
    try {
      read();
    } catch (const std::bad_optional_access&) {
      problems_[run.id()] = run.plan_file().string() + " is damaged: a setting is missing";
    } catch (const fs::filesystem_error& error) {
      problems_[run.id()] = error.what();
    } catch (const InputError& error) {
      problems_[run.id()] = error.what();
    }
  };

  for (const Path& path : list_folder(folder_)) {
    const RunDirectory run(path);
    const auto known = stale.find(run.id());
    if (known != stale.end() && known->second == run.stamp()) {
      stale.erase(known);
    } else if (run.has_plan()) {
      unless_unreadable(run, [&] { changed.push_back(RunState::read(run)); });
    }
  }
  if (changed.empty() && stale.empty()) return;

  consult_launchers(changed);
  database_->transaction([&] {
    for (const auto& [id, stamp] : stale) database_->forget(id);
    for (const RunState& run : changed) {
      unless_unreadable(run.directory, [&] { database_->store(collect(run)); });
    }
  });
}

std::vector<RunRow> Results::select(const std::string& reference) const {
  const std::vector<RunRow> runs = database_->runs();
  if (reference == "latest") return latest_submission(runs, folder_);

  const bool is_path = reference.find('/') != std::string::npos;
  const std::string name = is_path ? RunDirectory(reference).id() : reference;
  if (problems_.contains(name)) throw InputError("{}", problems_.at(name));
  auto found = matching(runs, [&](const RunRow& run) { return run.id == name; });
  if (found.empty()) found = matching(runs, [&](const RunRow& run) { return run.group == name; });
  if (!found.empty()) return found;

  found = matching(runs, [&](const RunRow& run) { return run.id.starts_with(name); });
  if (found.size() == 1) return found;
  if (found.empty()) {
    for (const auto& [id, problem] : problems_) {
      if (id.starts_with(name)) throw InputError("{}", problem);
    }
    Strings known = ids_of(runs);
    known.emplace_back("latest");
    throw InputError("{} has no run '{}'{}", folder_.string(), name, did_you_mean(name, known));
  }
  constexpr size_t kShown = 5;
  const size_t count = found.size();
  found.erase(found.begin(), found.end() - static_cast<ptrdiff_t>(std::min(kShown, count)));
  throw InputError("'{}' matches {} runs, the newest being {}", name, count,
                   join(ids_of(found), ", "));
}

}  // namespace mlbench
