#pragma once

// Helpers for unit tests.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "support/error.h"
#include "support/files.h"

namespace mlbench {

/// A fresh folder that is removed with its content.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = fs::temp_directory_path() / "mlbench-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot make {}: {}", name, errno_text());
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { fs::remove_all(path_); }

  const Path& path() const { return path_; }

  Path write(const Path& name, std::string_view content) const {
    Path file = path_ / name;
    fs::create_directories(file.parent_path());
    write_atomically(file, content);
    return file;
  }

 private:
  Path path_;
};

/// The message of the InputError that `work` throws.
template <typename Work>
std::string input_error_of(Work work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace mlbench
