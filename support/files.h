#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mlbench {

namespace fs = std::filesystem;
using Path = fs::path;

/// Owns a file descriptor, which no executed program inherits.
class File {
 public:
  File() = default;
  explicit File(int descriptor, Path path = {}) : descriptor_(descriptor), path_(std::move(path)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  /// Throws InputError, since a file that is read is somebody's input.
  static File open_to_read(const Path& path);
  /// Creates the file if need be.
  static File open_to_append(const Path& path);

  int descriptor() const { return descriptor_; }
  void write(std::string_view bytes) const;
  /// Reads from the current position to the end.
  std::string read_rest() const;

 private:
  int descriptor_ = -1;
  Path path_;
};

struct Pipe {
  Pipe();
  File read_end;
  File write_end;
};

std::string read_file(const Path& path);
/// For files that may rightly be absent or unreadable, such as those under /proc and /sys.
std::optional<std::string> try_read_file(const Path& path);

/// Readers see the old content or the new, never a part, even after a crash.
void write_atomically(const Path& path, std::string_view content);

/// The same, unless the file exists: of all who try at once, from any host, one gets true.
bool create_atomically(const Path& path, std::string_view content);

/// The entries of a folder in name order; none if it does not exist.
std::vector<Path> list_folder(const Path& folder);

/// The folder of the running program, where its sibling programs are.
Path program_folder();

/// How far this host's clock is ahead of the clock that stamps files in `folder`. On a shared file
/// system that is the server's, which gives all nodes one reference.
double clock_offset_ms(const Path& folder);

}  // namespace mlbench
