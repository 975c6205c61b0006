// The programs, the results folder and the container runtime.

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>

#include "harness/site/examinations.h"
#include "results_db/database.h"
#include "support/error.h"
#include "support/units.h"

namespace mlbench::site {
namespace {

using enum Health;

/// The folder itself, or the one that the first run would make it in.
Path nearest_existing(const Path& folder) {
  Path path = fs::absolute(folder);
  std::error_code unreachable;
  while (!fs::exists(path, unreachable)) path = path.parent_path();
  return path;
}

/// Why a file cannot be made and locked there, as the database's must be.
std::optional<std::string> locking_problem(const Path& folder) {
  std::string name = folder / ".mlbench-doctor-XXXXXX";
  const File file(mkostemp(name.data(), O_CLOEXEC));
  if (file.descriptor() < 0)
    return fmt::format("cannot write in {}: {}", folder.string(), errno_text());
  const bool locked = lockf(file.descriptor(), F_TLOCK, 0) == 0;
  const std::string problem =
      fmt::format("cannot lock files in {}: {}", folder.string(), errno_text());
  unlink(name.c_str());
  return locked ? std::nullopt : std::optional(problem);
}

bool is_on_this_host_only(const Path& folder) {
  struct statfs system {};
  const std::initializer_list<int64_t> local = {
      EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
  return statfs(folder.c_str(), &system) == 0 &&
         std::count(local.begin(), local.end(), system.f_type) > 0;
}

}  // namespace

Diagnosis examine_programs() {
  const char* subject = "programs";
  int count = 0;
  Strings broken;
  std::string cause;
  for (const Path& program : list_folder(program_folder())) {
    const std::string name = program.filename();
    // The adapter is optional, and the check of Slurm says whether it works.
    if (!name.starts_with("mlbench-") || name == "mlbench-slurm") continue;
    ++count;
    constexpr std::string_view kLoaderError = "error while loading shared libraries: ";
    const Answer answer = ask(Strings{program, "--version"});
    if (const size_t at = answer.errors.find(kLoaderError); at != std::string::npos) {
      broken.push_back(name);
      cause = trim(answer.errors.substr(at + kLoaderError.size()));
    }
  }
  if (!broken.empty()) {
    return {subject, kFailed, fmt::format("{} cannot start: {}", join(broken, ", "), cause),
            "load the module or activate the environment that mlbench was built with, or add the "
            "library's folder to LD_LIBRARY_PATH"};
  }
  return {subject, kOk,
          fmt::format("{} in {} find their libraries", count_of(count, "program"),
                      program_folder().string())};
}

Diagnosis examine_results_folder(const Plan& plan, const Path& folder) {
  constexpr double kLittleSpace = 1e9;
  const char* subject = "results";
  const char* elsewhere = "name another folder with --results or MLBENCH_RESULTS";
  const Path existing = nearest_existing(folder);
  if (const auto problem = locking_problem(existing)) {
    return {subject, kFailed, *problem,
            fmt::format("{}; Lustre needs its flock mount option", elsewhere)};
  }
  try {
    if (fs::is_directory(folder)) const Database trial(folder, Database::Content::kCopy);
  } catch (const Error& error) {
    return {subject, kFailed, error.what(), fmt::format("do as it says, or {}", elsewhere)};
  }
  std::error_code unknown;
  const auto free = static_cast<double>(fs::space(existing, unknown).available);
  const std::string detail =
      fmt::format("{} can be written and locked, with {} free",
                  fs::absolute(folder).lexically_normal().string(), format_bytes(free));
  if (free < kLittleSpace)
    return {subject, kWarning, detail, fmt::format("make room, or {}", elsewhere)};
  if (uses_slurm(plan) && is_on_this_host_only(existing)) {
    return {subject, kWarning, detail + ", but on a file system of this host's own",
            fmt::format("unless the nodes mount it under the same path, {}", elsewhere)};
  }
  return {subject, kOk, detail};
}

Diagnosis examine_containers(const Plan& plan) {
  const char* subject = "containers";
  const std::string chosen = plan.settings.text("container.runtime");
  const std::string runtime = !chosen.empty() ? chosen : uses_slurm(plan) ? "pyxis" : "apptainer";
  const Answer apptainer = ask(Strings{"apptainer", "--version"});
  if (runtime == "apptainer" && apptainer.ok)
    return {subject, kOk, std::string(trim(apptainer.output))};
  if (runtime == "pyxis" && has_pyxis()) return {subject, kOk, "srun has pyxis"};

  const std::string detail = runtime == "pyxis" ? "srun has no --container-image, so no pyxis"
                                                : "apptainer does not run: " + apptainer.cause();
  const std::string fix =
      apptainer.ok ? "Apptainer is here: put container: {runtime: apptainer} in the system file"
      : runtime == "pyxis"
          ? "have pyxis and enroot installed, or install Apptainer and set container.runtime"
          : "install Apptainer; conda-forge's needs no root";
  if (!chosen.empty()) return {subject, kFailed, detail, fix};
  return {subject, kWarning, detail + "; only vendors' benchmarks need it", fix};
}

}  // namespace mlbench::site
