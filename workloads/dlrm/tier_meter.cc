#include "workloads/dlrm/tier_meter.h"

#include <set>

namespace mlbench::dlrm {

TierMeter::TierMeter(Backend& backend, const Ranks& ranks, const ModelSpec& spec)
    : backend_(backend), ranks_(ranks), row_bytes_(1.0 * spec.row_size() * sizeof(float)) {}

void TierMeter::log_medium(const mllog::Writer& log) {
  const std::optional<TierReport> report = backend_.report_tiers();
  if (!report) return;
  const auto distinct = [&](const std::string& own) {
    const std::vector<std::string> all = ranks_.gather(own);
    std::set<std::string> texts(all.begin(), all.end());
    texts.erase("");
    return Strings(texts.begin(), texts.end());
  };
  log.event(mllog::kProvenanceKey,
            mllog::Object{{"ev_medium", join(distinct(report->medium.description), "; ")}});
  for (const std::string& caveat : distinct(report->medium.caveat))
    log.event(mllog::kCaveatKey, caveat);
}

void TierMeter::begin_stretch() {
  if (const auto report = backend_.report_tiers()) before_ = report->counts;
}

void TierMeter::end_stretch(bool measured) {
  const std::optional<TierReport> report = backend_.report_tiers();
  if (!report) return;
  const auto total = [&](int64_t own) {
    return static_cast<int64_t>(ranks_.total(static_cast<uint64_t>(own)));
  };
  if (measured) {
    measured_.hits += total(report->counts.hits - before_.hits);
    measured_.fetched += total(report->counts.fetched - before_.fetched);
    measured_.created += total(report->counts.created - before_.created);
  }
  sizes_ = {{"hot_bytes", total(report->hot_rows()) * row_bytes_},
            {"cache_bytes", total(report->store.cache.bytes)},
            {"storage_bytes", total(report->store.storage.bytes)},
            {"index_bytes", total(report->store.index_bytes)},
            {"touched_bytes", total(report->counts.created) * row_bytes_}};
}

void TierMeter::add_stats(int64_t measured_steps, mllog::Object& stats) const {
  stats.insert(stats.end(), sizes_.begin(), sizes_.end());
  if (measured_.total() == 0) return;
  stats.emplace_back("hot_hit_rate", 1.0 * measured_.hits / measured_.total());
  stats.emplace_back("rows_fetched_per_step", 1.0 * measured_.fetched / measured_steps);
  stats.emplace_back("rows_created_per_step", 1.0 * measured_.created / measured_steps);
}

}  // namespace mlbench::dlrm
