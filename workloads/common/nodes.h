#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/text.h"
#include "workloads/common/ranks.h"

namespace mlbench {

/// Which node each rank is on, by the names that the launcher knows.
class Nodes {
 public:
  /// Collective.
  explicit Nodes(const Ranks& ranks);

  const std::string& of(int rank) const { return names_[rank]; }
  const std::string& own() const { return of(ranks_.rank()); }
  /// Each once, in the order of ranks.
  Strings all() const;

  int ranks_here() const;
  /// Whether this rank is the first on its node, and so speaks for it.
  bool leads() const;
  /// The sum over this node's ranks. Collective over all.
  double total_here(double value) const;

  /// Throws Error unless each rank here can have so many bytes. `option` is what set them.
  void expect_memory(int64_t bytes_per_rank, std::string_view option) const;

 private:
  Ranks ranks_;
  Strings names_;
};

}  // namespace mlbench
