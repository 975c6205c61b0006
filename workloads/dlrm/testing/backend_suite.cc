#include "workloads/dlrm/testing/backend_suite.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/error.h"
#include "workloads/dlrm/auc.h"
#include "workloads/dlrm/data/synthetic.h"
#include "workloads/dlrm/data/testing.h"
#include "workloads/dlrm/model/dense_layout.h"
#include "workloads/dlrm/testing/reference.h"

namespace mlbench::dlrm {
namespace {

using reference::Tensors;
using Records = std::vector<int32_t>;

/// SGD's must move the weights by far more than their rounding, for a gradient to be read off them.
float rate_of(const ModelSpec& spec) { return spec.optimizer == Optimizer::kSgd ? 0.5F : 0.002F; }

/// With several ranks its tables are replicated, owned whole and split by row. The two of three
/// rows make every id repeat, within bags too, and some rows very hot.
const ModelSpec kMixed{.tables = {{3, 4}, {40, 2}, {500, 24}, {300, 1}, {90, 5}, {3, 1}},
                       .dim = 16,
                       .bottom = {24},
                       .cross_layers = 3,
                       .cross_rank = 8,
                       .top = {32, 16}};
/// It has fewer tables than ranks, and none that is replicated.
const ModelSpec kOneTable{
    .tables = {{70, 2}}, .dim = 8, .bottom = {}, .cross_layers = 1, .cross_rank = 16, .top = {8}};
/// Its rows are as wide as MLPerf's, which is what the tuned kernels are shaped for.
const ModelSpec kWide{.tables = {{5, 3}, {200, 40}},
                      .dim = 128,
                      .bottom = {16},
                      .cross_layers = 3,
                      .cross_rank = 128,
                      .top = {32, 16}};

ModelSpec like_sok(std::vector<Table> tables, int dim) {
  return {.tables = std::move(tables),
          .dim = dim,
          .bottom = {16},
          .top = {32, 16},
          .interaction = Interaction::kDot,
          .optimizer = Optimizer::kSgd};
}

struct Model {
  Tensors weights;
  Tensors state;
};

double distance(const std::vector<double>& actual, const std::vector<double>& expected) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(actual.at(i) - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

void expect_near(const Tensors& actual, const Tensors& expected, double tolerance,
                 const char* what) {
  for (const auto& [name, values] : expected) {
    EXPECT_LE(distance(actual.at(name), values), tolerance) << what << " of " << name;
  }
}

/// A back end on some ranks, seen as one model that takes global batches.
class Subject {
 public:
  Subject(const BackendUnderTest& kind, const Ranks& ranks, const ModelSpec& spec, int global_batch,
          bool freeze_tables = false, std::optional<TierSettings> tiers = {})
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

  Backend& backend() { return *backend_; }
  void train(const Records& records) {
    backend_->train(share_of(records), rate_of(settings_.spec));
  }
  double take_loss() { return ranks_.total(backend_->take_loss()); }

  Batch share_of(const Records& records) const {
    const int64_t words = record_words(settings_.spec.tables);
    const auto samples = static_cast<int>(records.size() / words);
    const int first = std::min(ranks_.rank() * batching_.local_batch(), samples);
    return {records.data() + first * words, std::min(batching_.local_batch(), samples - first),
            samples};
  }

  Model model() {
    const Snapshot snapshot = backend_->snapshot();
    return {name_all(snapshot.dense.weights, snapshot.shards.weights),
            name_all(snapshot.dense.state, snapshot.shards.state)};
  }

 private:
  /// Tiers get the fewest hot rows that will do, and as many more as they name.
  std::unique_ptr<Backend> make_backend() {
    if (settings_.tiers) {
      const std::vector<Shard> own = settings_.plan.shards_of(ranks_.rank());
      settings_.tiers->hot_rows +=
          least_hot_rows(settings_.spec, own, int64_t{settings_.local_batch} * ranks_.size());
    }
    return device_->make_backend(settings_);
  }

  Tensors name_all(const std::vector<float>& dense, const std::vector<float>& own_rows) const {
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

  Ranks ranks_;
  Batching batching_;
  BackendSettings settings_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Backend> backend_;
};

/// Samples whose ids also run past the model's tables, as a capped model's do. None comes within
/// `margin` of a ReLU's kink, where rounding would flip a unit and hide errors smaller than that.
Records draw_samples(const ModelSpec& spec, const Tensors& weights, int count, uint64_t seed,
                     double margin) {
  std::vector<Table> tables = spec.tables;
  tables.front().rows *= 2;
  const auto data = make_synthetic(tables, {.seed = seed}, 0, 1'000'000);
  Records records;
  for (int64_t sample = 0; count > 0; ++sample) {
    const Records record = words_of(*data, sample, 1);
    if (margin > 0 && reference::evaluate(spec, weights, record.data()).kink_distance < margin)
      continue;
    records.insert(records.end(), record.begin(), record.end());
    --count;
  }
  return records;
}

/// The update is solved for the gradient, which checks the tables' too, though no back end
/// stores those.
Tensors gradients_between(const ModelSpec& spec, const Model& before, const Model& after) {
  Tensors gradients = before.weights;
  for (auto& [name, values] : gradients) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = (values[i] - after.weights.at(name)[i]) / rate_of(spec);
      if (spec.optimizer == Optimizer::kAdagrad)
        values[i] *= std::sqrt(after.state.at(name)[i]) + 1e-8;
    }
  }
  return gradients;
}

void expect_steps_match_the_reference(const BackendUnderTest& kind, const ModelSpec& spec,
                                      int batch) {
  const bool exact = kind.precision == Precision::kFp32;
  const double tolerance = exact ? 1e-4 : 0.04;
  Subject subject(kind, Ranks::world(), spec, batch);
  Model before = subject.model();
  // The short batch leaves the last ranks without samples.
  for (const int samples : {batch, batch, batch / 4, batch}) {
    SCOPED_TRACE(samples);
    const uint64_t seed = std::bit_cast<uint64_t>(before.weights.at("head.bias")[0]);
    const Records records = draw_samples(spec, before.weights, samples, seed, exact ? 1e-4 : 0.02);
    Tensors gradients = reference::zeros_like(before.weights);
    double loss = 0;
    for (size_t at = 0; at < records.size(); at += record_words(spec.tables)) {
      loss +=
          reference::evaluate(spec, before.weights, &records[at], &gradients, 1.0 / samples).loss;
    }
    Model expected = before;
    reference::optimize(spec.optimizer, expected.weights, expected.state, gradients, rate_of(spec));

    subject.train(records);
    EXPECT_NEAR(subject.take_loss() / loss, 1, tolerance / 10);
    const Model after = subject.model();
    expect_near(gradients_between(spec, before, after), gradients, tolerance, "gradient");
    expect_near(after.state, expected.state, 2 * tolerance, "state");
    // A first update is the rate times the gradient's sign, which bf16 may flip where that is tiny.
    // So in bf16 it is the back end's own gradient from which the weights must follow exactly.
    if (!exact) {
      expected = before;
      reference::optimize(spec.optimizer, expected.weights, expected.state,
                          gradients_between(spec, before, after), rate_of(spec));
    }
    expect_near(after.weights, expected.weights, 1e-3, "weights");
    before = after;
  }
}

}  // namespace

void PrintTo(const BackendUnderTest& backend, std::ostream* out) { *out << backend.name; }

void BackendSuite::SetUp() {
  if (const std::string obstacle = GetParam().obstacle(); !obstacle.empty())
    GTEST_SKIP() << obstacle;
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(BackendSuite);

TEST_P(BackendSuite, StepsMatchTheReference) {
  expect_steps_match_the_reference(GetParam(), kMixed, 203);
}

TEST_P(BackendSuite, StepsMatchWithFewerTablesThanRanks) {
  expect_steps_match_the_reference(GetParam(), kOneTable, 64);
}

TEST_P(BackendSuite, StepsMatchAtFullWidth) {
  expect_steps_match_the_reference(GetParam(), kWide, 150);
}

TEST_P(BackendSuite, DotProductsAndSgdMatchTheReference) {
  expect_steps_match_the_reference(GetParam(), like_sok(kMixed.tables, 16), 203);
}

TEST_P(BackendSuite, DotProductsMatchForSoksTablesAndTheMostThatAWarpTakes) {
  for (const auto& [count, dim] : {std::pair(26, 128), std::pair(31, 64)}) {
    std::vector<Table> tables;
    for (int i = 0; i < count; ++i) tables.push_back({3 + 4 * i});
    expect_steps_match_the_reference(GetParam(), like_sok(tables, dim), 50);
  }
}

TEST_P(BackendSuite, EachStepHasItsOwnRate) {
  const ModelSpec spec = like_sok(kMixed.tables, 16);
  Subject subject(GetParam(), Ranks::world(), spec, 64);
  Subject idling(GetParam(), Ranks::world(), spec, 64);
  const Records records = draw_samples(spec, {}, 64, 1, 0);
  subject.train(records);
  for (const float rate : {0.0F, rate_of(spec), 0.0F})
    idling.backend().train(idling.share_of(records), rate);
  EXPECT_TRUE(idling.model().weights == subject.model().weights);
}

TEST_P(BackendSuite, AnyNumberOfRanksTrainsAsOneDoes) {
  const bool exact = GetParam().precision == Precision::kFp32;
  Subject together(GetParam(), Ranks::world(), kMixed, 100);
  Subject alone(GetParam(), Ranks::alone(), kMixed, 100);
  const Tensors initial = alone.model().weights;
  EXPECT_EQ(together.model().weights, initial);
  const auto change_in = [&](Subject& subject) {
    Tensors change = subject.model().weights;
    for (auto& [name, values] : change) {
      std::ranges::transform(values, initial.at(name), values.begin(), std::minus());
    }
    return change;
  };
  // Nothing waits between these steps, so they overlap as they do in training.
  for (int step = 0; step < 10; ++step) {
    const Records records = draw_samples(kMixed, {}, 100, step, 0);
    together.train(records);
    alone.train(records);
  }
  EXPECT_NEAR(together.take_loss() / alone.take_loss(), 1, exact ? 1e-5 : 3e-3);
  // In bf16, rounding flips some ReLUs and the signs of first updates, and those add up.
  expect_near(change_in(together), change_in(alone), exact ? 0.01 : 0.4, "change");
}

TEST_P(BackendSuite, TimedAndResidentStepsGiveTheSameBits) {
  Subject plain(GetParam(), Ranks::world(), kWide, 300);
  Subject other(GetParam(), Ranks::world(), kWide, 300);
  std::vector<Records> batches;
  for (int step = 0; step < 6; ++step) batches.push_back(draw_samples(kWide, {}, 300, step, 0));
  for (const Records& records : batches) plain.train(records);
  const Model expected = plain.model();
  for (const Records& records : batches) {
    EXPECT_GT(
        other.backend()
            .train_and_time(other.backend().make_resident(other.share_of(records)), rate_of(kWide))
            .dense,
        0);
  }
  EXPECT_TRUE(other.model().weights == expected.weights);
}

TEST_P(BackendSuite, TiersChangeNoBitOfTheModel) {
  constexpr int kBatch = 24;
  const std::vector<Table> tables = {{3, 2}, {1500, 6}, {900, 1}, {2500, 9}};
  ModelSpec dcn = kMixed;
  dcn.tables = tables;
  const TierSettings tight{.rows_per_move = 50};
  const TierSettings roomier{.hot_rows = 300, .store = {.cache_size_gb = 5e-5}, .threads = 2};
  for (const auto& [spec, tiers] :
       {std::pair(dcn, tight), std::pair(like_sok(tables, 16), roomier)}) {
    Subject whole(GetParam(), Ranks::world(), spec, kBatch);
    Subject tiered(GetParam(), Ranks::world(), spec, kBatch, false, tiers);
    const auto data = make_synthetic(tables, {.skew = 0.6}, 0, 100'000);
    for (int step = 0; step < 90; ++step) {
      const Records records = words_of(*data, int64_t{step} * kBatch, step % 17 == 5 ? 7 : kBatch);
      for (Subject* subject : {&whole, &tiered}) {
        if (step % 10 < 8) {
          subject->backend().train(subject->share_of(records), rate_of(spec) / 10);
        } else {
          subject->backend().score(subject->share_of(records));
        }
      }
    }
    EXPECT_EQ(tiered.backend().positive_scores(), whole.backend().positive_scores());
    EXPECT_TRUE(std::isfinite(tiered.take_loss()));
    const Model expected = whole.model();
    const Model actual = tiered.model();
    EXPECT_TRUE(actual.weights == expected.weights);
    EXPECT_TRUE(actual.state == expected.state);
    EXPECT_GT(Ranks::world().total<uint64_t>(tiered.backend().report_tiers()->counts.fetched),
              1000);
  }
}

TEST_P(BackendSuite, TiersCountEachBatchsDistinctRowsOnce) {
  const ModelSpec spec = like_sok({{5000, 4}}, 8);
  Subject subject(GetParam(), Ranks::alone(), spec, 16, false, TierSettings());
  const auto data = make_synthetic(spec.tables, {}, 0, 100'000);
  std::set<int32_t> touched;
  int64_t distinct = 0;
  for (int64_t step = 0; step < 40; ++step) {
    const Records records = words_of(*data, step * 16, 16);
    std::set<int32_t> ids;
    for (size_t word = 0; word < records.size(); ++word) {
      if (word % record_words(spec.tables) >= kFirstIdWord) ids.insert(records[word]);
    }
    distinct += std::ssize(ids);
    touched.merge(ids);
    subject.train(records);
  }
  const TierReport report = subject.backend().report_tiers().value();
  EXPECT_EQ(report.counts.total(), distinct);
  EXPECT_EQ(report.counts.created, touched.size());
  EXPECT_EQ(report.hot_rows(), (kBatchesAhead + 1) * 16 * 4);
}

TEST_P(BackendSuite, AFullStoreIsAnError) {
  const ModelSpec spec = like_sok({{100'000, 8}}, 64);
  Subject subject(GetParam(), Ranks::alone(), spec, 32, false,
                  TierSettings{.store = {.size_gb = 1e-4}});
  const auto data = make_synthetic(spec.tables, {.skew = 0}, 0, 100'000);
  const auto overfill = [&] {
    for (int64_t step = 0; step < 20; ++step) subject.train(words_of(*data, step * 32, 32));
    subject.backend().report_tiers();
  };
  EXPECT_THAT(overfill, testing::ThrowsMessage<Error>(testing::HasSubstr("ev_storage_size_gb")));
}

TEST_P(BackendSuite, AucCountsEveryPairOnceWithTiesAsHalves) {
  // A product's rounding may depend on the row, so each record keeps its row of a rank's batch.
  constexpr int kRecords = 5;
  const int batch_size = kRecords * Ranks::world().size();
  Subject subject(GetParam(), Ranks::world(), kMixed, batch_size);
  const Tensors weights = subject.model().weights;
  const int64_t words = record_words(kMixed.tables);
  // Logits far enough apart that rounding cannot reorder them, each used with both labels.
  std::map<double, Records> by_logit;
  for (int seed = 0; seed < 300; ++seed) {
    Records record = draw_samples(kMixed, {}, 1, seed, 0);
    const double logit = reference::evaluate(kMixed, weights, record.data()).logit;
    const auto neighbour = by_logit.lower_bound(logit - 0.004);
    if (neighbour == by_logit.end() || neighbour->first > logit + 0.004) by_logit[logit] = record;
  }
  ASSERT_GE(by_logit.size(), kRecords);

  for (const int samples : {152, 71}) {
    std::vector<std::pair<double, int>> scored;
    Records batch;
    for (int sample = 0; sample < samples; ++sample) {
      const auto& [logit, record] = *std::next(by_logit.begin(), sample % kRecords);
      batch.insert(batch.end(), record.begin(), record.end());
      *(batch.end() - words) = scored.emplace_back(logit, sample * sample % 7 < 2).second;
      if (std::ssize(batch) < batch_size * words && sample + 1 < samples) continue;
      subject.backend().score(subject.share_of(batch));
      batch.clear();
    }
    double wins = 0;
    double pairs = 0;
    for (const auto& [high, clicked] : scored) {
      for (const auto& [low, also_clicked] : scored) {
        if (clicked == 0 || also_clicked == 1) continue;
        wins += high > low ? 1 : high == low ? 0.5 : 0;
        ++pairs;
      }
    }
    EXPECT_DOUBLE_EQ(take_auc(subject.backend(), Ranks::world(), samples).value_or(-1),
                     wins / pairs);
  }
  EXPECT_EQ(subject.model().weights, weights);
}

TEST_P(BackendSuite, FrozenTablesStayAsTheyWere) {
  Subject subject(GetParam(), Ranks::world(), kMixed, 64, true);
  const Tensors before = subject.model().weights;
  const Records records = draw_samples(kMixed, {}, 64, 1, 0);
  subject.train(records);
  for (const auto& [name, values] : subject.model().weights) {
    EXPECT_EQ(values == before.at(name), name.starts_with("table")) << name;
  }
}

TEST_P(BackendSuite, DivergenceShowsInTheLoss) {
  Subject subject(GetParam(), Ranks::world(), kMixed, 64);
  const Records records = draw_samples(kMixed, {}, 64, 1, 0);
  for (int step = 0; step < 3; ++step) subject.backend().train(subject.share_of(records), 1e30);
  EXPECT_FALSE(std::isfinite(subject.take_loss()));
}

}  // namespace mlbench::dlrm
