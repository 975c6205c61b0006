#include "workloads/dlrm/prepare/segmented_file.h"

namespace mlbench::dlrm::prepare {

void SegmentedFile::list_segments_ending_in(int64_t first, int64_t end, int64_t size,
                                            std::vector<Path>& files) const {
  if (first >= size || end <= 0) return;
  const int64_t last = end >= size ? (size - 1) / segment_words_ : end / segment_words_ - 1;
  for (int64_t segment = std::max<int64_t>(first, 0) / segment_words_; segment <= last; ++segment) {
    files.push_back(path_of(segment));
  }
}

Path SegmentedFile::path_of(int64_t segment) const {
  return segment == 0 ? path_ : Path(path_.string() + "." + std::to_string(segment));
}

std::shared_ptr<const WorkFile> SegmentedFile::open(int64_t segment) const {
  const std::lock_guard lock(mutex_);
  if (segment != open_segment_) {
    open_file_ = std::make_shared<WorkFile>(path_of(segment));
    open_segment_ = segment;
  }
  return open_file_;
}

}  // namespace mlbench::dlrm::prepare
