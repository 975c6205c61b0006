#include "workloads/dlrm/data/synthetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "workloads/dlrm/model/random.h"

namespace mlbench::dlrm {
namespace {

/// Keeps the draws for different purposes apart.
enum Purpose { kSample, kBag, kEffect };

/// Inverts the distribution of a power law over [1, rows + 1).
class PowerLaw {
 public:
  PowerLaw(int64_t rows, double exponent)
      : rows_(rows),
        power_(1 - exponent),
        span_(std::expm1(power_ * std::log1p(rows))),
        doubt_(1e-12 * (1 + 1 / std::abs(power_))) {}

  /// Plain exp and log are several times faster than the exact formula, and give the same id unless
  /// the rank is next to a whole number.
  int32_t draw(double uniform) const {
    if (power_ == 0) return draw_exactly(uniform);
    const double rank = std::exp(std::log(1 + uniform * span_) / power_);
    const auto low = static_cast<int64_t>(std::min(rank * (1 - doubt_), 0x1p40));
    const auto high = static_cast<int64_t>(std::min(rank * (1 + doubt_), 0x1p40));
    if (low != high) return draw_exactly(uniform);
    return static_cast<int32_t>(std::clamp<int64_t>(low - 1, 0, rows_ - 1));
  }

 private:
  int32_t draw_exactly(double uniform) const {
    const double log_rank =
        power_ == 0 ? uniform * std::log1p(rows_) : std::log1p(uniform * span_) / power_;
    return static_cast<int32_t>(std::clamp<int64_t>(std::expm1(log_rank), 0, rows_ - 1));
  }

  int64_t rows_;
  double power_;
  double span_;
  double doubt_;  ///< Far more than the relative error of a rank.
};

class Synthetic : public Dataset {
 public:
  Synthetic(std::vector<Table> shape, SyntheticSettings settings, int64_t first, int64_t count)
      : Dataset(std::move(shape), count),
        sample_bits_(random_bits(settings.seed, kSample)),
        first_(first) {
    for (int feature = 0; feature < kDenseFeatures; ++feature) {
      dense_effects_.push_back(signed_unit(random_bits(settings.seed, kEffect, -1, feature)));
    }
    for (const Table& table : tables()) {
      const size_t index = columns_.size();
      columns_.push_back({table, PowerLaw(table.rows, settings.skew),
                          random_bits(settings.seed, kEffect, index),
                          random_bits(settings.seed, kBag, index)});
    }
  }

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    auto* records = reinterpret_cast<int32_t*>(buffer);
    const int64_t words = record_words(tables());
    for (int done = 0; done < count; done += kGroup) {
      generate(first_ + first + done, std::min(kGroup, count - done), records + done * words,
               words);
    }
    return records;
  }

 private:
  /// Each draw of a sample waits for the one before, so samples are drawn side by side.
  static constexpr int kGroup = 16;

  /// The bits are random_bits() of all coordinates but the last.
  struct Column {
    Table table;
    PowerLaw law;
    uint64_t effect_bits;
    uint64_t bag_bits;
  };

  void generate(int64_t first, int count, int32_t* records, int64_t words) const {
    constexpr double kBaseLogOdds = -2;
    constexpr double kIdSpread = 2;  // The deviation of the log odds that all ids together cause.
    std::array<uint64_t, kGroup> states{};
    std::array<double, kGroup> log_odds{};
    for (int i = 0; i < count; ++i) states[i] = scramble(sample_bits_ ^ (first + i));
    log_odds.fill(kBaseLogOdds);
    const auto uniform = [&](int i) { return unit_interval(states[i] = scramble(states[i])); };

    for (int feature = 0; feature < kDenseFeatures; ++feature) {
      for (int i = 0; i < count; ++i) {
        const auto value = static_cast<float>(uniform(i));
        records[i * words + 1 + feature] = std::bit_cast<int32_t>(value);
        log_odds[i] += (value - 0.5) * 0.5 * dense_effects_[feature];
      }
    }

    const double effect = kIdSpread * std::sqrt(3.0 / columns_.size());
    int32_t* bags = records + kFirstIdWord;
    for (const Column& column : columns_) {
      const auto [rows, hot] = column.table;
      for (int i = 0; i < count; ++i) bags[i * words] = column.law.draw(uniform(i));
      for (int i = 0; i < count; ++i) {
        int32_t* ids = bags + i * words;
        log_odds[i] += effect * signed_unit(scramble(column.effect_bits ^ ids[0]));
        const uint64_t bag = scramble(column.bag_bits ^ ids[0]);
        for (int member = 1; member < hot; ++member) {
          ids[member] = static_cast<int32_t>((scramble(bag + member) >> 32) * rows >> 32);
        }
      }
      bags += hot;
    }
    for (int i = 0; i < count; ++i) {
      records[i * words] = uniform(i) < 1 / (1 + std::exp(-log_odds[i])) ? 1 : 0;
    }
  }

  uint64_t sample_bits_;
  int64_t first_;
  std::vector<float> dense_effects_;
  std::vector<Column> columns_;
};

}  // namespace

std::unique_ptr<Dataset> make_synthetic(std::vector<Table> tables, SyntheticSettings settings,
                                        int64_t first, int64_t samples) {
  return std::make_unique<Synthetic>(std::move(tables), settings, first, samples);
}

}  // namespace mlbench::dlrm
