#pragma once

#include <vector>

#include "workloads/dlrm/model/hot_rows.h"
#include "workloads/dlrm/tiers/cold_rows.h"

namespace mlbench::dlrm::cpu {

/// Keeps the rows that are in use in memory, and the others in a store; see model/hot_rows.h.
class RowCache {
 public:
  /// `weights` and `state` have room for the hot rows. `state` is null under SGD.
  RowCache(const BackendSettings& settings, const ShardGroup& group, float* weights, float* state);

  /// Brings a batch's rows in, and replaces each slot by its row's place.
  void map_to_places(std::span<uint32_t> slots);

  TierReport report() const { return cold_.report(counts_); }
  Parameters snapshot(const Parameters& hot) { return cold_.snapshot(directory_, hot); }

 private:
  struct Moves {
    std::vector<uint32_t> slots;
    std::vector<uint32_t> places;
  };

  void note_use(uint32_t slot, Moves& returning, Moves& fresh);
  uint32_t give_place(uint32_t slot, Moves& leaving);
  void send_away(const Moves& leaving);
  void bring_back(const Moves& returning);
  void create(const Moves& fresh);

  int64_t dim_;
  int64_t row_size_;
  float* weights_;
  float* state_;
  std::vector<RowOrigin> origins_;
  std::vector<uint32_t> directory_;
  std::vector<uint32_t> holders_;  ///< The slot in each place.
  std::vector<PlaceUse> uses_;
  uint64_t hand_ = 0;
  uint32_t batch_ = PlaceUse::kFirstBatch;
  RowCounts counts_;
  std::vector<float> moving_;
  ColdRows cold_;
};

}  // namespace mlbench::dlrm::cpu
