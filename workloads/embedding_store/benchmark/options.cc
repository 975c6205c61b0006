#include "workloads/embedding_store/benchmark/options.h"

#include "support/error.h"
#include "workloads/common/option_checks.h"

namespace mlbench::store {

void Options::validate() const {
  expect_range("batch_size", batch_size, 1, 1e6);
  expect_range("num_steps", num_steps, 1, 1e7);
  expect_range("dim_size", dim_size, 1, 65536);
  expect_range("lr", lr, 0, 1e6);
  expect_range("l2", l2, 0, 1e6);
  expect_range("num_mock_cols", num_mock_cols, 1, 1000);
  expect_range("max_mock_id_amplify", max_mock_id_amplify, 1, 1e9);
  expect_range("mock_vocabulary_size", mock_vocabulary_size, 1, 1e10);
  expect_range("mock_skew", mock_skew, 0, 10);
  expect_range("vocabulary_amplify_factor", vocabulary_amplify_factor, 1, 1000);
  expect_range("evict_every", evict_every, 1, 1e7);
  expect_range("timeout", timeout, 0.1, 1e9);
  store.validate();
  rules.validate();
  if (!use_mock_data && data_dir.empty())
    throw InputError("use_mock_data is false, so data_dir must name the Criteo data");
  if (use_mock_data && !data_dir.empty())
    throw InputError("data_dir would not be read; set use_mock_data to false");
  if (use_ev_var) return;
  if (store.storage != "dram" || store.cache_size_gb > 0) {
    throw InputError(
        "use_ev_var is false, which makes the tables plain arrays in DRAM, with no ev_storage or "
        "cache; for full tables in a store, set use_ev_var and prefill to true");
  }
  if (rules.filter_freq > 1 || rules.evicts())
    throw InputError("use_ev_var is false, but fixed tables have no admission or eviction");
}

void add_options(CommandLine& line, Options& o) {
  line.add_option("--batch-size N", o.batch_size, "Samples of each rank in a step");
  line.add_option("--num-steps N", o.num_steps, "Steps to time");
  line.add_option("--dim-size N", o.dim_size, "The width of each column's wider table");
  line.add_option("--lr RATE", o.lr, "Adagrad's learning rate");
  line.add_option("--l2 WEIGHT", o.l2, "The loss is this times half the vectors' squares");

  line.add_option("--use-mock-data BOOLEAN", o.use_mock_data, "Else read Criteo data");
  line.add_option("--num-mock-cols N", o.num_mock_cols, "Ids in a mock sample");
  line.add_option("--max-mock-id-amplify N", o.max_mock_id_amplify,
                  "For growing tables, mock ids are below this many times the batch size");
  line.add_option("--mock-vocabulary-size N", o.mock_vocabulary_size,
                  "For fixed tables, mock ids are below this");
  line.add_option("--mock-skew S", o.mock_skew, "The exponent of their power law; 0: uniform");
  line.add_option("--data-dir PATH", o.data_dir, "Criteo data: a file or a folder");
  line.add_option("--vocabulary-amplify-factor N", o.vocabulary_amplify_factor,
                  "Make fixed tables for Criteo data this many times larger");

  line.add_option("--use-ev-var BOOLEAN", o.use_ev_var, "Growing tables; else fixed arrays");
  line.add_option("--prefill BOOLEAN", o.prefill, "Make every id's rows before the first step");
  add_options(line, o.store);
  line.add_option("--filter-freq N", o.rules.filter_freq, "Admit an id at this many lookups");
  line.add_option("--max-element-size N", o.rules.max_element_size,
                  "Count them in a Bloom filter for this many ids; 0: exactly");
  line.add_option("--false-positive-probability P", o.rules.false_positive_probability,
                  "Of the Bloom filter");
  line.add_option("--steps-to-live N", o.rules.steps_to_live, "Evict rows unused for longer");
  line.add_option("--l2-weight-threshold X", o.rules.l2_weight_threshold,
                  "Evict rows with less than this as half their squared norm");
  line.add_option("--evict-every STEPS", o.evict_every, "How often to look for such rows");

  line.add_option("--seed N", o.seed, "Chooses the mock ids");
  line.add_option("--checksum BOOLEAN", o.checksum, "Read all rows at the end, and log their hash");
  line.add_option("--timeout SECONDS", o.timeout, "Give up after this long without progress");
}

}  // namespace mlbench::store
