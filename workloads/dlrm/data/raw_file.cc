#include "workloads/dlrm/data/raw_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "support/error.h"

namespace mlbench::dlrm {
namespace {

static_assert(std::endian::native == std::endian::little, "raw files are little-endian");

/// A word is valid when `(word & mask) <= limit`, which covers labels, floats and ids alike.
struct WordRules {
  std::vector<uint32_t> masks;
  std::vector<uint32_t> limits;

  explicit WordRules(const std::vector<Table>& tables) {
    constexpr uint32_t kLargestFloat = 0x7f7fffff;
    add(1, ~0U, 1);
    add(kDenseFeatures, 0x7fffffff, kLargestFloat);
    for (const Table& table : tables) add(table.hot, ~0U, static_cast<uint32_t>(table.rows - 1));
  }

  void add(int count, uint32_t mask, uint32_t limit) {
    masks.insert(masks.end(), count, mask);
    limits.insert(limits.end(), count, limit);
  }

  bool breaks(const int32_t* record, size_t word) const {
    return (static_cast<uint32_t>(record[word]) & masks[word]) > limits[word];
  }
};

int64_t count_records(const Path& path, const std::vector<Table>& tables) {
  File::open_to_read(path);
  const auto size = static_cast<int64_t>(fs::file_size(path));
  const int64_t record = int64_t{record_words(tables)} * 4;
  if (size == 0) throw InputError("{} has no samples", path.string());
  if (size % record != 0) {
    throw InputError(
        "{} is not a whole number of {}-byte records: {} bytes are left over; it is cut "
        "off, or not in HugeCTR's multi-hot raw format",
        path.string(), record, size % record);
  }
  return size / record;
}

class RawFile : public Dataset {
 public:
  RawFile(const Path& path, const std::vector<Table>& shape)
      : Dataset(shape, count_records(path, shape)),
        path_(path),
        cached_(File::open_to_read(path)),
        direct_(open(path.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC)),
        rules_(shape) {
    // Reading ahead would fetch the other ranks' shares.
    posix_fadvise(cached_.descriptor(), 0, 0, POSIX_FADV_RANDOM);
  }

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    const int64_t begin = first * static_cast<int64_t>(record_bytes());
    const size_t size = count * record_bytes();
    const size_t lead = begin % kBufferAlignment;
    const bool read_directly = direct_.descriptor() >= 0 &&
                               !(cache_is_visible_ && seems_cached(begin + size / 2)) &&
                               fill(direct_, begin - lead, lead + size, buffer, kBufferAlignment);
    if (!read_directly && !fill(cached_, begin, size, buffer + lead, 1)) {
      throw InputError("cannot read {} at sample {}: {}", path_.string(), first,
                       errno != 0 ? errno_text() : "the file has shrunk");
    }
    const auto* records = reinterpret_cast<const int32_t*>(buffer + lead);
    for (int i = 0; i < count; ++i) check(records + i * rules_.masks.size(), first + i);
    return records;
  }

 private:
  /// Unlike a read that does not wait, this brings nothing into the cache.
  bool seems_cached(int64_t offset) const {
    const int64_t page = sysconf(_SC_PAGESIZE);
    void* mapped =
        mmap(nullptr, page, PROT_READ, MAP_SHARED, cached_.descriptor(), offset / page * page);
    if (mapped == MAP_FAILED) return false;
    unsigned char resident = 0;
    mincore(mapped, page, &resident);
    munmap(mapped, page);
    return (resident & 1) != 0;
  }

  /// Reads at least `size` bytes, asking for whole multiples of `granule`.
  static bool fill(const File& file, int64_t offset, size_t size, std::byte* out, size_t granule) {
    const size_t asked = (size + granule - 1) / granule * granule;
    for (size_t done = 0; done < size;) {
      errno = 0;
      const ssize_t got = pread(file.descriptor(), out + done, asked - done, offset + done);
      if (got <= 0 && errno != EINTR) return false;
      done += std::max<ssize_t>(got, 0);
    }
    return true;
  }

  void check(const int32_t* record, int64_t sample) const {
    uint32_t broken = 0;  // No branch in the loop, so that it is vectorised.
    for (size_t word = 0; word < rules_.masks.size(); ++word) broken |= rules_.breaks(record, word);
    if (broken != 0)
      throw InputError("{}, sample {}: {}", path_.string(), sample, first_fault(record));
  }

  std::string first_fault(const int32_t* record) const {
    int word = 0;
    while (!rules_.breaks(record, word)) ++word;
    if (word == 0) return fmt::format("the label is {}, not 0 or 1", record[0]);
    if (word < kFirstIdWord) return fmt::format("dense feature {} is not finite", word - 1);
    int table = 0;
    for (int end = kFirstIdWord; (end += tables()[table].hot) <= word;) ++table;
    return fmt::format("the id {} is beyond the {} rows of table {}", record[word],
                       tables()[table].rows, table);
  }

  Path path_;
  File cached_;
  File direct_;
  WordRules rules_;
  /// Of a file that we may not write, Linux calls every page cached, even one past its end.
  bool cache_is_visible_ =
      !seems_cached(samples() * static_cast<int64_t>(record_bytes()) + (1 << 30));
};

}  // namespace

std::unique_ptr<Dataset> open_raw_file(const Path& file, const std::vector<Table>& tables) {
  return std::make_unique<RawFile>(file, tables);
}

}  // namespace mlbench::dlrm
