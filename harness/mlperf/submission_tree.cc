#include "harness/mlperf/submission_tree.h"

#include <unistd.h>

#include "harness/mlperf/json_file.h"
#include "harness/mlperf/log_files.h"
#include "harness/mlperf/power_logs.h"
#include "support/error.h"
#include "support/temporary.h"

namespace mlbench::mlperf {
namespace {

Path description_file_of(const Entry& entry, const Path& root) {
  return root / entry.submitter / "systems" / (entry.system + ".json");
}

/// The environment stays out, as it may hold secrets and a submission is published.
std::string readme_of(const Entry& entry) {
  std::string text = fmt::format(
      "# {} on {}\n\nExported by mlbench {} for the {} division of ruleset {}. The result is "
      "unverified until\nMLCommons has reviewed it.\n",
      entry.set.benchmark, entry.system, MLBENCH_VERSION, entry.division, entry.ruleset);
  if (const Strings caveats = entry.set.caveats(); !caveats.empty()) {
    text += fmt::format("\nCaveats: {}.\n", join(caveats, ", "));
  }
  text += fmt::format("\n## Logs\n\n{} of {} runs.\n\n", entry.set.runs.size(), entry.runs_pooled);
  for (size_t i = 0; i < entry.set.runs.size(); ++i) {
    const Path& file = entry.set.runs[i].file;
    text += fmt::format("    result_{}.txt: {}\n", i,
                        (file.parent_path().filename() / file.filename()).string());
  }
  const Strings params = entry.settings.keys_in("params");
  if (!params.empty()) text += "\n## Parameters\n\n";
  for (const std::string& key : params) {
    text += fmt::format("    {}: {}\n", key, replace_all(entry.settings.text(key), "\n", "\n    "));
  }
  return text;
}

/// The logs appear all at once, so that a failure leaves no partial set to be submitted.
void write_results(const Entry& entry, const Path& root) {
  const Path folder = results_folder_of(entry, root);
  Draft draft(root / fmt::format(".export-{}", getpid()));
  fs::remove_all(draft.path());
  copy_into(draft.path(), files_of(entry.set));
  if (entry.writes_power_logs) write_power_logs(entry.set, draft.path());
  if (entry.set.scaling_factor) {
    write_atomically(draft.path() / "scaling.json",
                     json_file_text({{"scaling_factor", *entry.set.scaling_factor}}));
  }
  fs::create_directories(folder.parent_path());
  draft.keep_as(folder);
}

void write_unless_present(const Path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  if (!fs::exists(file)) write_atomically(file, text);
}

}  // namespace

Path results_folder_of(const Entry& entry, const Path& root) {
  return root / entry.submitter / "results" / entry.system / entry.set.benchmark;
}

void write_submission_tree(const std::vector<Entry>& entries, const Path& root) {
  if (fs::exists(root) && !fs::is_directory(root))
    throw InputError("{} is no folder", root.string());
  std::map<Path, std::string> descriptions;
  for (const Entry& entry : entries) {
    const Path folder = results_folder_of(entry, root);
    if (!list_folder(folder).empty()) {
      throw InputError("{} has results already; remove it, or export elsewhere", folder.string());
    }
    const Path file = description_file_of(entry, root);
    descriptions.emplace(file, try_read_file(file).value_or(entry.description));
    if (descriptions.at(file) != entry.description) {
      throw InputError(
          "{} would need two contents; name one with --set mlperf.description=FILE, or give "
          "another division or size its own mlperf.system_name",
          file.string());
    }
  }
  for (const Entry& entry : entries) {
    write_unless_present(description_file_of(entry, root), entry.description);
    const Path readme = root / entry.submitter / "benchmarks" / entry.set.benchmark /
                        "implementations" / entry.system / "README.md";
    write_unless_present(readme, readme_of(entry));
    if (try_read_file(readme) != readme_of(entry)) {
      warn(readme.string() +
           " is kept, but differs from what this export would write; update it, or remove it and "
           "the results and export again");
    }
    write_results(entry, root);
  }
}

}  // namespace mlbench::mlperf
