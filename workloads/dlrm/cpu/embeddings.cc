#include "workloads/dlrm/cpu/embeddings.h"

#include <omp.h>

#include <algorithm>

#include "workloads/dlrm/cpu/vector_ops.h"
#include "workloads/embedding_store/prefetch.h"

namespace mlbench::dlrm::cpu {
namespace {

template <typename Byte, typename T>
std::span<Byte> bytes_of(T* values, size_t count) {
  return {reinterpret_cast<Byte*>(values), count * sizeof(T)};
}

/// A buffer cut into one equal part for each rank.
template <typename Byte, typename T>
std::vector<std::span<Byte>> parts_of(T* values, size_t count, int ranks) {
  std::vector<std::span<Byte>> parts;
  for (int rank = 0; rank < ranks; ++rank)
    parts.push_back(bytes_of<Byte>(values + count / ranks * rank, count / ranks));
  return parts;
}

template <typename Byte>
std::vector<std::span<Byte>> parts_of(const Matrix& matrix, int ranks) {
  return parts_of<Byte>(matrix.data, matrix.rows * matrix.stride, ranks);
}

template <typename Byte>
std::vector<std::span<Byte>> parts_of(const std::vector<Matrix>& matrices) {
  std::vector<std::span<Byte>> parts;
  for (const Matrix& matrix : matrices)
    parts.push_back(bytes_of<Byte>(matrix.data, matrix.rows * matrix.stride));
  return parts;
}

void pool_group(const ShardGroup& group, const float* rows, const uint32_t* slots, int dim,
                const Matrix& out) {
  const int64_t columns = std::ssize(group.columns);
#pragma omp parallel for schedule(static)
  for (int64_t sample = 0; sample < out.rows; ++sample) {
    for (const Bag& bag : group.bags) {
      pool(out.row(sample) + int64_t{bag.vector} * dim, rows,
           slots + sample * columns + bag.first_column, bag.hot, dim);
    }
  }
}

/// Calls `apply(slot, gradient)` once for each distinct slot, with the sum of its bags' gradients.
/// Each thread sorts out the slots that hash to it, so none waits for another, and the order of
/// each sum is fixed. `announce(slot)` comes a little before, for prefetching.
template <typename Announce, typename Apply>
void for_each_distinct_slot(const ShardGroup& group, const uint32_t* slots, int dim,
                            const Matrix& gradients, Announce announce, Apply apply) {
#pragma omp parallel
  {
    const uint64_t threads = omp_get_num_threads();
    const uint64_t thread = omp_get_thread_num();
    thread_local std::vector<uint64_t> uses;  // A slot above the index of a gradient vector.
    uses.clear();
    const uint32_t* slot = slots;
    for (int64_t sample = 0; sample < gradients.rows; ++sample) {
      for (const KeyColumn& column : group.columns) {
        const uint32_t hash = *slot * 0x9e3779b1U;
        if (*slot != kNoSlot && hash * threads >> 32 == thread) {
          uses.push_back(uint64_t{*slot} << 32 | (sample * group.vectors + column.vector));
        }
        ++slot;
      }
    }
    std::sort(uses.begin(), uses.end());

    constexpr size_t kLookAhead = 8;
    const auto gradient_of = [&](uint64_t use) {
      return gradients.data + (use & 0xffffffff) * dim;
    };
    std::vector<float> sum(dim);
    for (size_t i = 0; i < uses.size(); ++i) {
      if (const size_t ahead = i + kLookAhead; ahead < uses.size()) {
        store::prefetch(gradient_of(uses[ahead]), dim);
        if (uses[ahead] >> 32 != uses[ahead - 1] >> 32)
          announce(static_cast<int64_t>(uses[ahead] >> 32));
      }
      add(sum.data(), gradient_of(uses[i]), dim);
      if (i + 1 < uses.size() && uses[i + 1] >> 32 == uses[i] >> 32) continue;
      apply(static_cast<int64_t>(uses[i] >> 32), sum.data());
      std::fill(sum.begin(), sum.end(), 0.0F);
    }
  }
}

}  // namespace

Embeddings::Embeddings(const BackendSettings& settings, const Ranks& ranks, float* replicated_rows,
                       float* replicated_gradients)
    : ranks_(ranks),
      routing_(settings.spec, settings.plan),
      dim_(settings.spec.dim),
      batch_(settings.local_batch),
      record_words_(record_words(settings.spec.tables)),
      rows_((settings.tiers ? settings.tiers->hot_rows : own().slots) * dim_),
      state_(rows_.size() * settings.spec.states()),
      replicated_rows_(replicated_rows),
      replicated_gradients_(replicated_gradients),
      replicated_slots_(batch_ * routing_.replicated.columns.size()) {
  if (settings.tiers) {
    cache_ = std::make_unique<RowCache>(settings, own(), rows_.data(), state_.at(0));
  } else {
    initialize_rows(settings.spec, own(), settings.seed, rows_.data());
  }
  initialize_rows(settings.spec, routing_.replicated, settings.seed, replicated_rows_);
  for (const ShardGroup& owner : routing_.owners)
    slots_to_owner_.emplace_back(batch_ * owner.columns.size());
  if (alone()) return;
  own_slots_.resize(ranks.size() * slots_to_owner_[ranks.rank()].size());
  own_pooled_ = arena_.matrix(int64_t{ranks.size()} * batch_, int64_t{own().vectors} * dim_);
  for (const ShardGroup& owner : routing_.owners) {
    pooled_by_owner_.push_back(arena_.matrix(batch_, int64_t{owner.vectors} * dim_));
  }
}

void Embeddings::map_to_slots(const Batch& batch) {
#pragma omp parallel for schedule(static)
  for (int64_t sample = 0; sample < batch_; ++sample) {
    const auto map = [&](const ShardGroup& group, Slots& slots) {
      uint32_t* out = slots.data() + sample * group.columns.size();
      for (const KeyColumn& column : group.columns) {
        *out++ = sample < batch.samples
                     ? column.slot_of(batch.records[sample * record_words_ + column.word])
                     : kNoSlot;
      }
    };
    for (int owner = 0; owner < ranks_.size(); ++owner)
      map(routing_.owners[owner], slots_to_owner_[owner]);
    map(routing_.replicated, replicated_slots_);
  }
}

void Embeddings::exchange_slots() {
  if (alone()) return;
  std::vector<std::span<const std::byte>> outgoing;
  for (const Slots& slots : slots_to_owner_) outgoing.push_back(std::as_bytes(std::span(slots)));
  ranks_.exchange(outgoing,
                  parts_of<std::byte>(own_slots_.data(), own_slots_.size(), ranks_.size()));
}

void Embeddings::fetch_rows() {
  if (cache_) cache_->map_to_places(own_slots());
}

void Embeddings::pool(const Matrix& x0) {
  pool_group(own(), rows_.data(), own_slots().data(), dim_, alone() ? x0 : own_pooled_);
  pool_group(routing_.replicated, replicated_rows_, replicated_slots_.data(), dim_, x0);
}

void Embeddings::exchange_pooled(const Matrix& x0) {
  if (alone()) return;
  ranks_.exchange(parts_of<const std::byte>(own_pooled_, ranks_.size()),
                  parts_of<std::byte>(pooled_by_owner_));
#pragma omp parallel for schedule(static)
  for (int64_t sample = 0; sample < batch_; ++sample) {
    for (const Transfer& transfer : routing_.transfers) {
      float* vector = x0.row(sample) + int64_t{transfer.x0_vector} * dim_;
      if (transfer.first_of_table) std::fill_n(vector, dim_, 0.0F);
      add(vector,
          pooled_by_owner_[transfer.owner].row(sample) + int64_t{transfer.owner_vector} * dim_,
          dim_);
    }
  }
}

void Embeddings::exchange_gradients(const Matrix& x0_gradient) {
  if (alone()) return;
#pragma omp parallel for schedule(static)
  for (int64_t sample = 0; sample < batch_; ++sample) {
    for (const Transfer& transfer : routing_.transfers) {
      std::copy_n(
          x0_gradient.row(sample) + int64_t{transfer.x0_vector} * dim_, dim_,
          pooled_by_owner_[transfer.owner].row(sample) + int64_t{transfer.owner_vector} * dim_);
    }
  }
  ranks_.exchange(parts_of<const std::byte>(pooled_by_owner_),
                  parts_of<std::byte>(own_pooled_, ranks_.size()));
}

void Embeddings::update(const Matrix& x0_gradient, float rate) {
  const auto fetch = [&](int64_t slot) {
    store::prefetch(rows_.data() + slot * dim_, dim_);
    if (state_.size() > 0) store::prefetch(state_.at(slot * dim_), dim_);
  };
  const auto step = [&](int64_t slot, const float* gradient) {
    optimize(rows_.at(slot * dim_), state_.at(slot * dim_), gradient, rate, dim_);
  };
  for_each_distinct_slot(own(), own_slots().data(), dim_, alone() ? x0_gradient : own_pooled_,
                         fetch, step);

  std::fill_n(replicated_gradients_, routing_.replicated.slots * dim_, 0.0F);
  const auto keep = [&](int64_t slot, const float* gradient) {
    std::copy_n(gradient, dim_, replicated_gradients_ + slot * dim_);
  };
  for_each_distinct_slot(
      routing_.replicated, replicated_slots_.data(), dim_, x0_gradient, [](int64_t) {}, keep);
}

Parameters Embeddings::snapshot() {
  Parameters here{rows_.copy(), state_.copy()};
  return cache_ ? cache_->snapshot(here) : here;
}

}  // namespace mlbench::dlrm::cpu
