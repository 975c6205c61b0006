#pragma once

#include <cstdint>

#include "workloads/comm/transport.h"
#include "workloads/common/pattern.h"

namespace mlbench::comm {

/// What a rank sends in an exchange, and what it must then have received.
///
/// Words that are only moved use all their bits. Those that are added are whole numbers, small
/// enough for any order of additions to be exact, so that no tolerance hides a flipped bit.
class Payload {
 public:
  Payload(const Exchange& exchange, int rank, Pattern pattern);

  /// Fills the outgoing buffer, and the incoming one with words that are all wrong.
  void load(Transport& transport) const;
  int64_t count_wrong(Transport& transport) const;

 private:
  void fill_outgoing(int64_t offset, std::span<uint32_t> words) const;
  void fill_expected(int64_t offset, std::span<uint32_t> words) const;
  /// Words from `offset` on of a rank's outgoing buffer.
  void fill_moved(int sender, int64_t offset, std::span<uint32_t> words) const;
  /// The same for the sum over some ranks, whose tags add up to `tags`.
  void fill_sums(int terms, int tags, int64_t offset, std::span<uint32_t> words) const;
  int tag_of(int rank) const { return 1 + rank % range_; }
  int64_t words_expected() const;

  Exchange exchange_;
  int rank_;
  Pattern pattern_;
  int range_;  ///< A term is a number below this, which all ranks share, plus its rank's tag.
  int all_tags_ = 0;
};

}  // namespace mlbench::comm
