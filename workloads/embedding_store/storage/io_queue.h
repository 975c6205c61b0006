#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace mlbench::store {

struct Transfer {
  std::byte* data;
  size_t bytes;
  int64_t offset;
  bool writes = false;
  size_t done = 0;  ///< Bytes moved so far.
};

/// Has many transfers in flight at once, for one thread at a time.
class IoQueue {
 public:
  static constexpr size_t kDepth = 128;

  virtual ~IoQueue() = default;

  /// Starts up to kDepth transfers and waits for them all. One that fails is left short of done.
  virtual void run(int descriptor, std::span<Transfer> transfers) = 0;
};

/// `kind` is io_uring, aio or sync. Throws Error, with the reason, if this build or host lacks it:
/// containers often forbid io_uring.
std::unique_ptr<IoQueue> open_io_queue(const std::string& kind);

/// Does what remains of a transfer with plain calls. False, with `errno` set, if that fails.
bool finish(int descriptor, Transfer& transfer);

}  // namespace mlbench::store
