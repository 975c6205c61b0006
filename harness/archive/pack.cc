#include "harness/archive/pack.h"

#include <sys/stat.h>
#include <unistd.h>

#include "harness/archive/secrets.h"
#include "harness/archive/tar.h"
#include "support/error.h"
#include "support/temporary.h"

namespace mlbench::archiving {
namespace {

/// Vendors' scripts dump their environment into logs/. Their trials' logs are the result files.
bool is_private(const Path& inner) {
  return inner == "logs" || inner == "scratch" || inner.filename().native().starts_with('.') ||
         (inner.parent_path() == "jobs" &&
          (inner.extension() == ".bin" || inner.extension() == ".reserve"));
}

/// A link may lead anywhere, such as to a user's keys.
bool is_file_within(const Path& path, const Path& folder) {
  std::error_code broken;
  return fs::is_regular_file(path, broken) &&
         fs::canonical(path).native().starts_with((fs::canonical(folder) / "").native());
}

class Packer {
 public:
  explicit Packer(const Path& file) : file_(file), tar_(file) {}

  Listing pack(const std::vector<RunState>& runs) {
    mask_.learn_from(current_environment());
    for (const RunState& run : runs) {
      learn_secrets(run.directory.plan_file());
      learn_secrets(run.directory.path() / "jobs");
      learn_secrets(run.directory.path() / "logs");
    }
    for (const RunState& run : runs) add_folder(run.directory, run.directory.path());
    const std::string json = listing_to_json(listing_);
    tar_.begin_file(std::string(kListingName), std::ssize(json), now_ms() / 1000);
    tar_.write(json);
    tar_.close();
    return listing_;
  }

 private:
  void learn_secrets(const Path& path) {
    constexpr uintmax_t kLargestDump = uintmax_t{16} << 20;
    const fs::file_status status = fs::symlink_status(path);
    if (fs::is_directory(status)) {
      for (const Path& entry : list_folder(path)) learn_secrets(entry);
    } else if (fs::is_regular_file(status) && fs::file_size(path) <= kLargestDump) {
      mask_.learn_from(try_read_file(path).value_or(""));
    }
  }

  void add_folder(const RunDirectory& run, const Path& folder) {
    for (const Path& path : list_folder(folder)) {
      const Path inner = path.lexically_relative(run.path());
      const std::string name = run.id() / inner;
      const bool allowed = !is_private(inner) && is_utf8(name);
      if (allowed && fs::is_directory(fs::symlink_status(path))) {
        add_folder(run, path);
      } else if (allowed && is_file_within(path, run.path())) {
        add_file(path, name);
      } else if (path.filename() != file_.filename()) {
        listing_.left_out.push_back(name);
      }
    }
  }

  void add_file(const Path& path, const std::string& name) {
    constexpr int64_t kBlockBytes = int64_t{1} << 20;
    const File file = File::open_to_read(path);
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0)
      throw Error("cannot read {}: {}", name, errno_text());
    ListedFile listed{name, status.st_size};
    tar_.begin_file(name, listed.bytes, status.st_mtime);

    Sha256 sum;
    std::string block;
    for (int64_t left = listed.bytes; left > 0;) {
      const size_t kept = block.size();
      block.resize(kept + std::min(left, kBlockBytes));
      const ssize_t size = read(file.descriptor(), block.data() + kept, block.size() - kept);
      if (size <= 0) throw Error("cannot read {}: {}", name, size < 0 ? errno_text() : "it shrank");
      block.resize(kept + size);
      left -= size;
      listed.masked += mask_.apply(block, path.extension() == ".json");
      const size_t held_back = left > 0 ? std::min(block.size(), SecretMask::kLongestSecret) : 0;
      const std::string_view ready(block.data(), block.size() - held_back);
      sum.add(ready);
      tar_.write(ready);
      block.erase(0, ready.size());
    }
    listed.sha256 = sum.finish_as_hex();
    listing_.files.push_back(std::move(listed));
  }

  Path file_;
  TarWriter tar_;
  SecretMask mask_;
  Listing listing_;
};

}  // namespace

Listing pack(const std::vector<RunState>& runs, const Path& file) {
  for (const RunState& run : runs) {
    if (!run.over()) throw InputError("{} has not ended; wait for it first", run.directory.id());
  }
  if (fs::exists(file) && !fs::is_regular_file(file)) {
    throw InputError("{} is no plain file; name the archive itself", file.string());
  }
  if (!fs::is_directory(fs::absolute(file).parent_path())) {
    throw InputError("the folder of {} does not exist", file.string());
  }
  Draft draft(file.parent_path() / fmt::format(".archive.{}.{}", host_name(), getpid()));
  Listing listing = Packer(draft.path()).pack(runs);
  draft.keep_as(file);
  return listing;
}

}  // namespace mlbench::archiving
