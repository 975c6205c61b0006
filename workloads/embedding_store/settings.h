#pragma once

#include <string>

#include "support/command_line.h"
#include "support/files.h"

namespace mlbench::store {

/// Where a RowStore keeps its rows. The comments give each member's key under `params`.
struct StoreSettings {
  std::string storage = "dram";      ///< ev_storage: dram, pmem_libpmem, pmem_memkind or ssd.
  std::string path;                  ///< ev_storage_path. Empty: $TMPDIR, else /var/tmp.
  double size_gb = 512;              ///< ev_storage_size_gb: the most that `storage` may hold.
  double cache_size_gb = 0;          ///< ev_cache_size_gb: of DRAM in front of it; 0: no cache.
  std::string cache_policy = "lru";  ///< ev_cache_policy: lru or lfu.
  std::string io = "auto";           ///< ev_io, for ssd: auto, io_uring, aio or sync.

  /// What size_gb and cache_size_gb are of the sizes that the user set; see share().
  double size_share = 1;
  double cache_share = 1;

  /// Throws InputError for a bad value or a storage that is not built in. It makes nothing and
  /// does not look at this host, so it suits a login node.
  void validate() const;
  /// Throws InputError if the storage needs a folder and this host has none that we may write.
  void check_folder() const;

  Path folder() const;
  /// The settings of a store that gets these fractions of the size and of the cache.
  StoreSettings share(double of_size, double of_cache) const;
  StoreSettings share(double fraction) const { return share(fraction, fraction); }

  /// What the user set, and this store's share of it: "8.0 GB, of which ... 2.0 GB".
  std::string describe_size() const;
  std::string describe_cache_size() const;
};

/// Adds --ev-storage, --ev-storage-path, --ev-storage-size-gb, --ev-cache-size-gb,
/// --ev-cache-policy and --ev-io.
void add_options(CommandLine& line, StoreSettings& settings);

}  // namespace mlbench::store
