#include "workloads/embedding_store/storage/scratch_file.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "support/error.h"
#include "support/kernel_files.h"
#include "support/temporary.h"
#include "support/text.h"
#include "support/units.h"

namespace mlbench::store {
namespace {

/// The file system's type and source in this file's line of mountinfo.
void find_mount(const File& file, FileHome& home) {
  const std::string facts = read_text(fmt::format("/proc/self/fdinfo/{}", file.descriptor()));
  const std::string_view id = field_in(facts, "mnt_id");
  const std::string mounts = read_text("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    const size_t dash = line.find(" - ");
    if (dash == std::string::npos || line.substr(0, line.find(' ')) != id) continue;
    const auto fields = split(line.substr(dash + 3), ' ');
    home.file_system = fields[0];
    if (fields.size() > 1) home.source = fields[1];
  }
}

bool is_on_solid_state(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) return false;
  std::error_code error;
  Path device = fs::canonical(
      fmt::format("/sys/dev/block/{}:{}", major(status.st_dev), minor(status.st_dev)), error);
  if (error) return false;
  if (fs::exists(device / "partition", error)) device = device.parent_path();
  // These do not rotate either.
  for (const char* kind : {"loop", "nbd", "pmem", "ram", "rbd", "zram"}) {
    if (device.filename().string().starts_with(kind)) return false;
  }
  return read_integer(device / "queue/rotational") == 0;
}

/// The kernel grants MAP_SYNC only with DAX. Unlike libpmem's word, no variable can force that.
bool maps_directly(const File& file) {
  constexpr int kSharedSync = 0x80003;  // MAP_SHARED_VALIDATE | MAP_SYNC, which older headers lack.
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, kSharedSync, file.descriptor(), 0);
  return page != MAP_FAILED && munmap(page, 1) == 0;
}

}  // namespace

File open_scratch_file(const Path& folder) {
  File file = open_nameless_file(folder);
  if (file.descriptor() >= 0) return file;
  throw InputError("cannot write in ev_storage_path {}: {}", folder.string(), errno_text());
}

void check_file_size_limit(const Path& folder, int64_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || static_cast<rlim_t>(bytes) <= limit.rlim_cur) return;
  throw Error("the embedding store needs a file of {} in {}, but 'ulimit -f' allows {}",
              format_bytes(bytes), folder.string(), format_bytes(limit.rlim_cur));
}

std::string FileHome::describe() const {
  if (file_system.empty()) return "an unknown file system";
  return fmt::format("{} ({})", file_system, in_dram() ? "DRAM" : source);
}

FileHome home_of(const File& file) {
  FileHome home{.solid_state = is_on_solid_state(file)};
  find_mount(file, home);
  // Some kernels ignore the flags that they do not know, so only these two are believed.
  home.direct_access = contains({"ext4", "xfs"}, home.file_system) && maps_directly(file);
  return home;
}

FileHome home_for_mapping(const Path& folder) {
  FileHome home = home_of(open_scratch_file(folder));
  if (contains({"bcachefs", "btrfs", "zfs"}, home.file_system)) {
    throw InputError(
        "ev_storage_path {} is on {}, which cannot reserve space for a mapped file; choose another "
        "folder, or ev_storage ssd",
        folder.string(), home.file_system);
  }
  return home;
}

Medium mapped_medium(const FileHome& home) {
  if (home.direct_access) return {"persistent memory, by DAX on " + home.describe()};
  return {fmt::format("plain file on {}, mapped through the page cache", home.describe()),
          "a plain file, not persistent memory"};
}

}  // namespace mlbench::store
