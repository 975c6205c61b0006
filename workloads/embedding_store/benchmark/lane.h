#pragma once

#include <vector>

#include "workloads/common/ranks.h"
#include "workloads/embedding_store/access.h"

namespace mlbench::store {

/// One thread's share of a step's keys, and their way to the ranks that own them and back. Rank r
/// owns the keys that leave r when divided by the number of ranks, and knows them by the quotient.
/// A key has the same lane on every rank, so all its gradients meet in one update.
class Lane {
 public:
  explicit Lane(const Ranks& ranks) : ranks_(ranks), asked_(ranks.size()) {}

  void clear();
  void ask_for(Key key) { asked_[key % asked_.size()].push_back(key / asked_.size()); }

  /// These three are collective.
  void send_keys();
  void send_vectors();
  void send_gradients();

  /// Makes room for vectors of this width.
  void set_dim(size_t dim);
  /// Of the keys that this rank asked for. Their gradients take their place.
  std::span<float> vectors() { return {vectors_.data(), asked_count_ * dim_}; }
  /// What the ranks asked of this one, and their vectors or gradients.
  Keys owned_keys() const { return owned_keys_; }
  std::span<float> owned_vectors();

 private:
  Ranks ranks_;
  std::vector<std::vector<Key>> asked_;
  std::vector<size_t> asked_counts_;
  size_t asked_count_ = 0;
  std::vector<size_t> owned_counts_;
  std::vector<Key> owned_keys_;
  size_t dim_ = 0;
  std::vector<float> vectors_;
  std::vector<float> owned_vectors_;
};

}  // namespace mlbench::store
