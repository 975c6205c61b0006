#include "harness/mlperf/set_origin.h"

namespace mlbench::mlperf {

Path folder_of(const ResultSet& set) {
  return fs::absolute(set.runs.at(0).file).lexically_normal().parent_path();
}

std::string first_logged(const ResultSet& set, std::string mllog::Summary::*field) {
  for (const LoggedRun& run : set.runs) {
    if (!(run.log.*field).empty()) return run.log.*field;
  }
  return "";
}

std::string system_of(const ResultSet& set) {
  const Path folder = folder_of(set);
  if (folder.filename() == set.benchmark) return folder.parent_path().filename();
  return first_logged(set, &mllog::Summary::platform);
}

Path description_of(const ResultSet& set, const std::string& system) {
  std::error_code unreadable;
  for (Path folder = folder_of(set); folder.has_relative_path(); folder = folder.parent_path()) {
    Path file = folder / "systems" / (system + ".json");
    if (fs::is_regular_file(file, unreadable)) return file;
  }
  return {};
}

}  // namespace mlbench::mlperf
