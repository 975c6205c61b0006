#include "workloads/dlrm/testing/subject.h"

#include <algorithm>
#include <utility>

#include "workloads/dlrm/model/dense_layout.h"

namespace mlbench::dlrm {

using reference::Tensors;

Subject::Subject(const BackendUnderTest& kind, const Ranks& ranks, const ModelSpec& spec,
                 int global_batch, bool freeze_tables, std::optional<TierSettings> tiers)
    : ranks_(ranks),
      batching_{global_batch, ranks.rank(), ranks.size()},
      settings_{spec,
                *plan_shards(spec.tables, {ranks.size(), 2, 50}),
                batching_.local_batch(),
                kind.precision,
                freeze_tables,
                7,
                std::move(tiers)},
      device_(kind.open(ranks)),
      backend_(make_backend()) {}

Batch Subject::share_of(const Records& records) const {
  const int64_t words = record_words(settings_.spec.tables);
  const auto samples = static_cast<int>(records.size() / words);
  const int first = std::min(ranks_.rank() * batching_.local_batch(), samples);
  return {records.data() + first * words, std::min(batching_.local_batch(), samples - first),
          samples};
}

Model Subject::model() {
  const Snapshot snapshot = backend_->snapshot();
  return {name_all(snapshot.dense.weights, snapshot.shards.weights),
          name_all(snapshot.dense.state, snapshot.shards.state)};
}

/// Tiers get the fewest hot rows that will do, and as many more as they name.
std::unique_ptr<Backend> Subject::make_backend() {
  if (settings_.tiers) {
    const std::vector<Shard> own = settings_.plan.shards_of(ranks_.rank());
    settings_.tiers->hot_rows +=
        least_hot_rows(settings_.spec, own, int64_t{settings_.local_batch} * ranks_.size());
  }
  return device_->make_backend(settings_);
}

Tensors Subject::name_all(const std::vector<float>& dense,
                          const std::vector<float>& own_rows) const {
  const ModelSpec& spec = settings_.spec;
  const DenseLayout layout(spec);
  Tensors tensors;
  if (dense.empty()) return tensors;
  for (const Linear* layer : layout.all()) {
    auto& weight = tensors[layer->name + ".weight"];
    for (int64_t row = 0; row < layer->outputs; ++row) {
      std::copy_n(&dense[layer->weight + row * layer->inputs], layer->fan_in,
                  std::back_inserter(weight));
    }
    if (layer->bias < 0) continue;
    std::copy_n(&dense[layer->bias], layer->outputs,
                std::back_inserter(tensors[layer->name + ".bias"]));
  }

  const float* replicated = dense.data() + layout.size;
  const float* own = own_rows.data();
  for (const Shard& shard : settings_.plan.shards) {
    std::vector<double> rows(shard.rows() * spec.dim);
    if (shard.owner == kEveryRank || shard.owner == ranks_.rank()) {
      const float*& source = shard.owner == kEveryRank ? replicated : own;
      std::copy_n(std::exchange(source, source + rows.size()), rows.size(), rows.begin());
    }
    if (shard.owner != kEveryRank) ranks_.sum(rows);
    std::ranges::copy(rows, std::back_inserter(tensors["table." + std::to_string(shard.table)]));
  }
  return tensors;
}

}  // namespace mlbench::dlrm
