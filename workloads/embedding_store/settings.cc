#include "workloads/embedding_store/settings.h"

#include <unistd.h>

#include "support/error.h"
#include "support/process.h"
#include "support/units.h"
#include "workloads/common/option_checks.h"

namespace mlbench::store {
namespace {

void expect_built_in(bool built_in, const char* choice, const char* library, const char* option) {
  if (built_in) return;
  throw InputError(
      "{} needs {}, but this mlbench was built without it; install it and build with {}", choice,
      library, option);
}

std::string describe_share(double gigabytes, double share) {
  std::string own = format_bytes(gigabytes * 1e9);
  if (share == 1) return own;
  return fmt::format("{}, of which this table has {} on this rank",
                     format_bytes(gigabytes / share * 1e9), own);
}

}  // namespace

void StoreSettings::validate() const {
  expect_choice("ev_storage", storage, {"dram", "pmem_libpmem", "pmem_memkind", "ssd"});
  expect_choice("ev_cache_policy", cache_policy, {"lru", "lfu"});
  expect_choice("ev_io", io, {"auto", "io_uring", "aio", "sync"});
  if (!(size_gb > 0)) throw InputError("ev_storage_size_gb must be above 0, not {}", size_gb);
  expect_range("ev_storage_size_gb", size_gb, 0, 1e6);
  expect_range("ev_cache_size_gb", cache_size_gb, 0, 1e5);
  if (storage == "pmem_libpmem")
    expect_built_in(MLBENCH_HAVE_LIBPMEM, "pmem_libpmem", "libpmem", "-DMLBENCH_LIBPMEM=ON");
  if (storage == "pmem_memkind")
    expect_built_in(MLBENCH_HAVE_MEMKIND, "pmem_memkind", "memkind", "-DMLBENCH_MEMKIND=ON");
  if (storage == "ssd" && io == "io_uring")
    expect_built_in(MLBENCH_HAVE_LIBURING, "io_uring", "liburing", "-DMLBENCH_LIBURING=ON");
}

void StoreSettings::check_folder() const {
  if (storage == "dram") return;
  const Path place = folder();
  std::error_code ignored;
  if (fs::exists(place, ignored) && !fs::is_directory(place, ignored))
    throw InputError("ev_storage_path {} is not a folder", place.string());
  if (access(place.c_str(), W_OK | X_OK) != 0)
    throw InputError("cannot write in ev_storage_path {}: {}", place.string(), errno_text());
}

Path StoreSettings::folder() const {
  return path.empty() ? environment_variable("TMPDIR").value_or("/var/tmp") : path;
}

StoreSettings StoreSettings::share(double of_size, double of_cache) const {
  StoreSettings part = *this;
  part.size_gb *= of_size;
  part.size_share *= of_size;
  part.cache_size_gb *= of_cache;
  part.cache_share *= of_cache;
  return part;
}

std::string StoreSettings::describe_size() const { return describe_share(size_gb, size_share); }

std::string StoreSettings::describe_cache_size() const {
  return describe_share(cache_size_gb, cache_share);
}

void add_options(CommandLine& line, StoreSettings& s) {
  line.add_option("--ev-storage NAME", s.storage, "dram, pmem_libpmem, pmem_memkind or ssd");
  line.add_option("--ev-storage-path FOLDER", s.path, "For its files; else $TMPDIR or /var/tmp");
  line.add_option("--ev-storage-size-gb GB", s.size_gb, "The most that it may hold");
  line.add_option("--ev-cache-size-gb GB", s.cache_size_gb, "Of DRAM in front of it; 0: no cache");
  line.add_option("--ev-cache-policy NAME", s.cache_policy, "lru or lfu");
  line.add_option("--ev-io NAME", s.io, "For ssd: io_uring, aio, sync, or the first that works");
}

}  // namespace mlbench::store
