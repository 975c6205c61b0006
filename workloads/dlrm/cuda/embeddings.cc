#include "workloads/dlrm/cuda/embeddings.h"

#include <algorithm>

#include "workloads/dlrm/cuda/kernels/initialize.h"
#include "workloads/dlrm/cuda/kernels/pool.h"

namespace mlbench::dlrm::gpu {
namespace {

/// Blocks start in this order, and the long ones should not be the last.
std::vector<Bag> largest_first(std::vector<Bag> bags) {
  std::stable_sort(bags.begin(), bags.end(),
                   [](const Bag& a, const Bag& b) { return a.hot > b.hot; });
  return bags;
}

cuda::Collectives::Parts equal_parts(std::span<std::byte> bytes, size_t count) {
  cuda::Collectives::Parts parts;
  for (size_t i = 0; i < count; ++i)
    parts.push_back(bytes.subspan(bytes.size() / count * i, bytes.size() / count));
  return parts;
}

void add_columns(const ShardGroup& group, void* slots, std::vector<SlotColumn>& columns) {
  auto* place = static_cast<uint32_t*>(slots);
  for (const KeyColumn& key : group.columns)
    columns.push_back({key, place++, static_cast<int>(group.columns.size())});
}

}  // namespace

Embeddings::Lookups::Lookups(const ShardGroup& group, int samples, int dim)
    : columns(static_cast<int>(group.columns.size())),
      bags(largest_first(group.bags)),
      slots(int64_t{samples} * columns),
      sort(group, samples),
      update(sort.result(), dim) {}

Embeddings::Embeddings(const BackendSettings& settings, int rank,
                       const cuda::Collectives* collectives, const DenseParameters& dense,
                       const cuda::Stream& stream)
    : routing_(settings.spec, settings.plan),
      rank_(rank),
      collectives_(collectives),
      dim_(settings.spec.dim),
      rate_(dense.rate()),
      rows_((settings.tiers ? settings.tiers->hot_rows : routing_.owners[rank].slots) * dim_),
      state_(rows_.size() * settings.spec.states()),
      replicated_rows_(dense.master(dense.layout().size)),
      replicated_gradients_(dense.gradient(dense.layout().size)),
      own_(routing_.owners[rank], settings.local_batch * settings.plan.ranks, dim_),
      replicated_(routing_.replicated, settings.local_batch, dim_) {
  if (settings.tiers) {
    cache_ = std::make_unique<RowCache>(settings, routing_.owners[rank], rows_.data(),
                                        state_.data(), own_.slots.size());
  } else {
    initialize_rows(settings.spec, routing_.owners[rank], settings.seed, rows_.data(), stream);
  }
  if (collectives_ != nullptr) allocate_exchanges(settings.local_batch, dense.element());

  std::vector<SlotColumn> columns;
  add_columns(routing_.replicated, replicated_.slots.data(), columns);
  for (size_t owner = 0; owner < routing_.owners.size(); ++owner) {
    void* slots = own_.slots.data();
    add_columns(routing_.owners[owner],
                collectives_ != nullptr ? slots_by_owner_[owner].data() : slots, columns);
  }
  slot_columns_ = cuda::Buffer<SlotColumn>(columns);
}

void Embeddings::allocate_exchanges(int batch, cuda::Element element) {
  const size_t ranks = routing_.owners.size();
  own_pooled_ = arena_.matrix(element, batch * static_cast<int>(ranks),
                              routing_.owners[rank_].vectors * dim_);
  own_pooled_by_rank_ = equal_parts(own_pooled_.bytes(), ranks);
  own_slots_by_rank_ =
      equal_parts(std::as_writable_bytes(std::span(own_.slots.data(), own_.slots.size())), ranks);
  for (const ShardGroup& owner : routing_.owners) {
    static_assert(sizeof(uint32_t) == size_of(cuda::Element::kFp32));
    slots_by_owner_.push_back(
        arena_.matrix(cuda::Element::kFp32, batch, static_cast<int>(owner.columns.size())).bytes());
    pooled_by_owner_.push_back(arena_.matrix(element, batch, owner.vectors * dim_).bytes());
  }
  std::vector<VectorRoute> routes;
  for (const Transfer& transfer : routing_.transfers) {
    routes.push_back({pooled_by_owner_[transfer.owner].data(),
                      routing_.owners[transfer.owner].vectors, transfer.owner_vector,
                      transfer.x0_vector, transfer.first_of_table});
  }
  routes_ = cuda::Buffer<VectorRoute>(routes);
}

void Embeddings::request_rows(Schedule& schedule) const {
  if (collectives_ != nullptr) exchange_slots(schedule);
  cache_->request(std::span(own_.slots.data(), own_.slots.size()), schedule.main());
}

void Embeddings::look_up(const cuda::Matrix& x0, Schedule& schedule) const {
  const cuda::Stream& main = schedule.main();
  const auto pool_into = [&](const cuda::Matrix& pooled, const Lookups& lookups, const Rows& rows) {
    pool(rows, dim_, lookups.slots.data(), lookups.columns, lookups.bags, pooled, main);
  };
  if (collectives_ == nullptr) {
    pool_into(x0, own_, own_rows());
  } else {
    exchange_slots(schedule);
    pool_into(own_pooled_, own_, own_rows());
    exchange(own_pooled_by_rank_, pooled_by_owner_, schedule);
    pool_into(x0, replicated_, {replicated_rows_});
    main.wait_for(schedule.network());
    gather_pooled(routes_, dim_, x0, main);
  }
  schedule.count_as(&PhaseTimes::embeddings);
}

void Embeddings::find_distinct_slots(Schedule& schedule) const {
  schedule.tables().wait_for(schedule.main());
  for (const Lookups* lookups : {&own_, &replicated_})
    lookups->sort.sort(lookups->slots.data(), schedule.tables());
  schedule.count_as(&PhaseTimes::embeddings);
}

void Embeddings::update(const cuda::Matrix& x0_gradient, Schedule& schedule) const {
  const cuda::Stream& main = schedule.main();
  if (collectives_ == nullptr) {
    schedule.tables().wait_for(main);
  } else {
    scatter_gradients(routes_, dim_, x0_gradient, main);
    exchange(pooled_by_owner_, own_pooled_by_rank_, schedule);
    main.wait_for(schedule.tables());
    if (const size_t bytes = routing_.replicated.slots * dim_ * sizeof(float); bytes > 0) {
      cuda::check(cudaMemsetAsync(replicated_gradients_, 0, bytes, main));
    }
    replicated_.update.store_sums(x0_gradient, replicated_gradients_, main);
    schedule.tables().wait_for(schedule.network());
  }
  own_.update.optimize(collectives_ != nullptr ? own_pooled_ : x0_gradient, own_rows(), rate_,
                       schedule.tables());
  schedule.count_as(&PhaseTimes::embeddings);
}

Parameters Embeddings::snapshot() const {
  Parameters here{rows_.to_host(), state_.to_host()};
  return cache_ ? cache_->snapshot(here) : here;
}

Rows Embeddings::own_rows() const {
  return {rows_.data(), state_.data(), cache_ ? cache_->places() : nullptr};
}

void Embeddings::exchange_slots(Schedule& schedule) const {
  exchange(slots_by_owner_, own_slots_by_rank_, schedule);
  schedule.main().wait_for(schedule.network());
}

void Embeddings::exchange(const cuda::Collectives::Parts& outgoing,
                          const cuda::Collectives::Parts& incoming, Schedule& schedule) const {
  schedule.count_as(&PhaseTimes::embeddings);
  schedule.network().wait_for(schedule.main());
  collectives_->exchange(outgoing, incoming, schedule.network());
  schedule.count_as(&PhaseTimes::communication);
}

}  // namespace mlbench::dlrm::gpu
