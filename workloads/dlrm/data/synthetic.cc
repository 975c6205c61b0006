#include "workloads/dlrm/data/synthetic.h"

#include <algorithm>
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
      : rows_(rows), power_(1 - exponent), span_(std::expm1(power_ * std::log1p(rows))) {}

  int32_t draw(double uniform) const {
    const double log_rank =
        power_ == 0 ? uniform * std::log1p(rows_) : std::log1p(uniform * span_) / power_;
    return static_cast<int32_t>(std::clamp<int64_t>(std::expm1(log_rank), 0, rows_ - 1));
  }

 private:
  int64_t rows_;
  double power_;
  double span_;
};

class Synthetic : public Dataset {
 public:
  Synthetic(std::vector<Table> shape, SyntheticSettings settings, int64_t first, int64_t count)
      : Dataset(std::move(shape), count), seed_(settings.seed), first_(first) {
    for (const Table& table : tables()) laws_.emplace_back(table.rows, settings.skew);
  }

  const int32_t* read(int64_t first, int count, std::byte* buffer) const override {
    auto* records = reinterpret_cast<int32_t*>(buffer);
    const int64_t words = record_words(tables());
    for (int i = 0; i < count; ++i) generate(first_ + first + i, records + i * words);
    return records;
  }

 private:
  void generate(int64_t sample, int32_t* record) const {
    constexpr double kBaseLogOdds = -2;
    constexpr double kIdSpread = 2;  // The deviation of the log odds that all ids together cause.
    uint64_t state = random_bits(seed_, kSample, sample);
    const auto uniform = [&] { return unit_interval(state = scramble(state)); };

    double log_odds = kBaseLogOdds;
    for (int feature = 0; feature < kDenseFeatures; ++feature) {
      const auto value = static_cast<float>(uniform());
      record[1 + feature] = std::bit_cast<int32_t>(value);
      log_odds += (value - 0.5) * 0.5 * signed_unit(random_bits(seed_, kEffect, -1, feature));
    }

    const double effect = kIdSpread * std::sqrt(3.0 / laws_.size());
    int32_t* ids = record + kFirstIdWord;
    for (size_t index = 0; index < laws_.size(); ++index) {
      const Table& table = tables()[index];
      const int32_t id = laws_[index].draw(uniform());
      log_odds += effect * signed_unit(random_bits(seed_, kEffect, index, id));
      *ids++ = id;
      const uint64_t bag = random_bits(seed_, kBag, index, id);
      for (int member = 1; member < table.hot; ++member) {
        *ids++ = static_cast<int32_t>((scramble(bag + member) >> 32) * table.rows >> 32);
      }
    }
    record[0] = uniform() < 1 / (1 + std::exp(-log_odds)) ? 1 : 0;
  }

  uint64_t seed_;
  int64_t first_;
  std::vector<PowerLaw> laws_;
};

}  // namespace

std::unique_ptr<Dataset> make_synthetic(std::vector<Table> tables, SyntheticSettings settings,
                                        int64_t first, int64_t samples) {
  return std::make_unique<Synthetic>(std::move(tables), settings, first, samples);
}

}  // namespace mlbench::dlrm
