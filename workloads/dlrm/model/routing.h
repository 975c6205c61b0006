#pragma once

// A shard plan as the steps' kernels see it. A slot is a row's place in its holder's storage.
//
// Each rank turns its samples' ids into slots, one matrix of them for each owner. An owner pools
// its shards for all ranks' samples, and each rank adds up the pooled vectors that come back.
// Gradients go the opposite way. Every buffer's size is fixed by the plan.

#include <cstdint>
#include <vector>

#include "workloads/dlrm/model/sharding.h"

namespace mlbench::dlrm {

/// Stands for an id that lies in another shard of its table. It sorts after every slot.
inline constexpr uint32_t kNoSlot = 0xffffffff;

/// One column of a matrix of slots: where its id comes from, and how that maps to a slot.
struct KeyColumn {
  int word;  ///< In the record.
  uint32_t table_rows;
  uint32_t row_begin;
  uint32_t rows;
  uint32_t first_slot;
  int vector;  ///< That of its bag.

  /// Ids wrap around a table that is smaller than the data's.
  constexpr uint32_t slot_of(uint32_t id) const {
    const uint32_t row = (id < table_rows ? id : id % table_rows) - row_begin;
    return row < rows ? first_slot + row : kNoSlot;
  }
};

/// The columns of one shard, whose rows are summed into one pooled vector.
struct Bag {
  int first_column;
  int hot;
  int vector;  ///< Which vector of a sample's row in the pooled matrix.
};

/// Shards that are stored and worked on together: one owner's, or the replicated tables.
struct ShardGroup {
  std::vector<Shard> shards;
  std::vector<Bag> bags;  ///< One for each shard.
  std::vector<KeyColumn> columns;
  int64_t slots = 0;
  /// Vectors a sample in the pooled matrix. Where no exchange is needed, that matrix is x0 itself.
  int vectors = 0;

  uint32_t first_slot_of(size_t shard) const {
    return columns[bags[shard].first_column].first_slot;
  }
};

/// A pooled vector that comes back from an owner. A table split by row has several, to be summed.
struct Transfer {
  int owner;
  int owner_vector;
  int x0_vector;
  bool first_of_table;
};

struct Routing {
  Routing(const ModelSpec& spec, const ShardPlan& plan);

  std::vector<ShardGroup> owners;  ///< By rank.
  ShardGroup replicated;
  std::vector<Transfer> transfers;  ///< By table.
};

/// Sets a group's rows, in slot order, to their initial values.
void initialize_rows(const ModelSpec& spec, const ShardGroup& group, uint64_t seed, float* rows);

}  // namespace mlbench::dlrm
