#pragma once

#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/error.h"
#include "support/files.h"

namespace mlbench {

/// Unlike a pipe, a file in memory never fills up, so neither side can block the other.
inline File memory_file() {
  // The C library has had a function for it only since 2.27.
  const long descriptor = syscall(SYS_memfd_create, "mlbench", MFD_CLOEXEC);
  if (descriptor < 0) throw Error("cannot make a file in memory: {}", errno_text());
  return File(static_cast<int>(descriptor));
}

}  // namespace mlbench
