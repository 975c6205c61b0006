#pragma once

#include <memory>

#include "workloads/embedding_store/benchmark/options.h"

namespace mlbench::store {

/// An endless series of samples with an id in each column. The columns' ids are laid end to end as
/// the keys from 0 to key_count(), so that one store, under one budget, holds all their tables.
class Samples {
 public:
  virtual ~Samples() = default;

  virtual bool is_synthetic() const = 0;
  virtual int columns() const = 0;
  virtual Key key_count() const = 0;
  /// Fills `keys` from sample `first` on. Throws InputError for bad data.
  virtual void read(int64_t first, std::span<Key> keys) const = 0;
  /// How many distinct keys this many samples are expected to have; nothing if that is unknown.
  virtual std::optional<double> distinct_keys_in(double /*samples*/) const { return std::nullopt; }
  virtual std::string describe() const = 0;
};

/// Throws InputError.
std::unique_ptr<Samples> open_samples(const Options& options, int ranks_on_host);

}  // namespace mlbench::store
