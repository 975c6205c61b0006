#include "workloads/dlrm/options.h"

#include <algorithm>

#include "support/error.h"
#include "workloads/common/option_checks.h"

namespace mlbench::dlrm {
namespace {

#ifdef MLBENCH_HAVE_CUDA
constexpr bool kBuiltWithCuda = true;
#else
constexpr bool kBuiltWithCuda = false;
#endif

/// Values too large for an int stay too large, for ModelSpec::validate to refuse.
int narrowed(int64_t value) { return static_cast<int>(std::clamp<int64_t>(value, -1, INT32_MAX)); }

std::vector<int> narrowed(const std::vector<int64_t>& values) {
  std::vector<int> result;
  for (const int64_t value : values) result.push_back(narrowed(value));
  return result;
}

}  // namespace

Options::Options() {
  const ModelSpec spec = ModelSpec::mlperf();
  for (const Table& table : spec.tables) {
    table_rows.push_back(table.rows);
    multi_hot.push_back(table.hot);
  }
  embedding_dim = spec.dim;
  bottom_mlp.assign(spec.bottom.begin(), spec.bottom.end());
  cross_layers = spec.cross_layers;
  cross_rank = spec.cross_rank;
  top_mlp.assign(spec.top.begin(), spec.top.end());
}

void Options::validate() const {
  expect_choice("device", device, {"auto", "cpu", "cuda"});
  expect_choice("precision", precision, {"auto", "fp32", "bf16"});
  expect_choice("interaction", interaction, {"cross", "dot"});
  expect_choice("optimizer", optimizer, {"adagrad", "sgd"});
  if (device == "cuda" && !kBuiltWithCuda) {
    throw InputError("the device is cuda, but this mlbench was built without CUDA and NCCL");
  }
  if (device == "cuda" && gpus_per_node == 0)
    throw InputError("the device is cuda, but gpus_per_node is 0");
  expect_range("nodes", nodes, 1, 1e5);
  expect_range("nodes x ranks_per_node", 1.0 * nodes * ranks_per_node, 1, 1e5);
  expect_range("max_table_rows", max_table_rows, 0, INT32_MAX);
  expect_range("hot_rows_gb", hot_rows_gb, 0, 1e6);
  expect_range("store_threads", store_threads, 1, 256);
  if (has_store()) {
    store.validate();
  } else if (hot_rows_gb > 0) {
    throw InputError("hot_rows_gb needs an ev_storage for the other rows");
  }
  expect_range("synthetic_train_samples", synthetic_train_samples, 1, 1e15);
  expect_range("synthetic_eval_samples", synthetic_eval_samples, 0, 2e9);
  expect_range("synthetic_skew", synthetic_skew, 0, 10);
  expect_range("resident_batches", resident_batches, 0, 1e6);
  expect_range("reader_threads", reader_threads, 1, 64);
  expect_range("batch_size", batch_size, 1, 4e6);
  expect_range("batch_size_per_rank", batch_size_per_rank, 0, 4e6);
  expect_range("learning_rate", learning_rate, 0, 1e38);
  expect_range("warmup_steps", warmup_steps, 0, 1e12);
  expect_range("decay_start_step", decay_start_step, decay_steps > 0 ? warmup_steps : 0, 1e12);
  expect_range("decay_steps", decay_steps, 0, 1e12);
  expect_range("schedule_batch_size", schedule_batch_size, 0, 4e6);
  expect_range("measure_from_step", measure_from_step, 0, steps > 0 ? steps - 1 : 1e12);
  expect_range("epochs", epochs, 1e-9, 1e6);
  expect_range("steps", steps, 0, 1e12);
  expect_range("eval_interval", eval_interval, 0, 1e6);
  expect_range("target_auc", target_auc, 0, 1);
  expect_range("timeout", timeout, 0.1, 1e9);
  if (table_rows.size() != multi_hot.size()) {
    throw InputError("table_rows has {} entries, but multi_hot has {}", table_rows.size(),
                     multi_hot.size());
  }
  model().validate();
}

ModelSpec Options::model() const {
  const bool dot = interaction == "dot";
  ModelSpec spec{.dim = embedding_dim,
                 .bottom = narrowed(bottom_mlp),
                 .cross_layers = dot ? 0 : cross_layers,
                 .cross_rank = dot ? 0 : cross_rank,
                 .top = narrowed(top_mlp),
                 .interaction = dot ? Interaction::kDot : Interaction::kCross,
                 .optimizer = optimizer == "sgd" ? Optimizer::kSgd : Optimizer::kAdagrad};
  for (size_t i = 0; i < table_rows.size(); ++i)
    spec.tables.push_back({table_rows[i], narrowed(multi_hot[i])});
  return spec;
}

int Options::global_batch(int ranks) const {
  const int64_t batch = batch_size_per_rank > 0 ? int64_t{batch_size_per_rank} * ranks : batch_size;
  // Keys and pooled values of one batch are counted in 32 bits.
  const ModelSpec spec = model();
  const int64_t per_sample = std::max<int64_t>(record_words(spec.tables), spec.width() / 8);
  expect_range("the global batch", batch, 1, INT32_MAX / per_sample - ranks);
  return static_cast<int>(batch);
}

int64_t Options::samples_used(const Dataset& data, int batch) const {
  const int64_t held = int64_t{resident_batches} * batch;
  return held > 0 ? std::min(held, data.samples()) : data.samples();
}

RateSchedule Options::schedule(int batch) const {
  const auto scaled = [&](int64_t count) {
    if (schedule_batch_size == 0 || count == 0) return count;
    return std::max<int64_t>(count * schedule_batch_size / batch, 1);
  };
  return {learning_rate, scaled(warmup_steps), scaled(decay_start_step), scaled(decay_steps)};
}

bool Options::uses_gpus() const {
  return device == "cuda" || (kBuiltWithCuda && device == "auto" && gpus_per_node > 0);
}

Precision Options::precision_on(bool gpu) const {
  return precision == "bf16" || (precision == "auto" && gpu) ? Precision::kBf16 : Precision::kFp32;
}

void add_options(CommandLine& line, Options& o) {
  line.add_option("--device NAME", o.device, "cpu, cuda, or auto: cuda if there are GPUs");
  line.add_option("--precision NAME", o.precision, "fp32, bf16, or auto: bf16 on GPUs");
  line.add_option("--portable-kernels BOOLEAN", o.portable_kernels,
                  "Use no kernel that is tuned for one GPU architecture");
  line.add_option("--nodes N", o.nodes, "For the preflight; the trainer asks MPI");
  line.add_option("--ranks-per-node N", o.ranks_per_node, "Likewise");
  line.add_option("--gpus-per-node N", o.gpus_per_node, "-1: as many as there are");
  line.add_option("--gpu-memory-gb GB", o.gpu_memory_gb, "Plan for GPUs of this size; 0: unknown");

  line.add_option("--table-rows N,...", o.table_rows, "Each table's rows");
  line.add_option("--multi-hot N,...", o.multi_hot, "Each table's ids a sample");
  line.add_option("--max-table-rows N", o.max_table_rows, "Shrink larger tables; 0: none");
  line.add_option("--embedding-dim N", o.embedding_dim, "The width of a row");
  line.add_option("--bottom-mlp N,...", o.bottom_mlp, "Hidden widths");
  line.add_option("--interaction NAME", o.interaction,
                  "cross, as in DCNv2, or dot, as in SOK's model");
  line.add_option("--cross-layers N", o.cross_layers, "The number of cross layers");
  line.add_option("--cross-rank N", o.cross_rank, "Their rank");
  line.add_option("--top-mlp N,...", o.top_mlp, "Hidden widths");
  line.add_option("--replicate-below-rows N", o.replicate_below_rows,
                  "Copy smaller tables to every rank");
  store::add_options(line, o.store);
  line.add_option("--hot-rows-gb GB", o.hot_rows_gb,
                  "Of each rank's rows to keep at hand; 0: all that fit");
  line.add_option("--store-threads N", o.store_threads, "For each rank, that move the other rows");

  line.add_option("--train PATH", o.train, "A file or folder, in any format of docs/data.md");
  line.add_option("--eval PATH", o.eval, "In the same format");
  line.add_option("--allow-synthetic BOOLEAN", o.allow_synthetic,
                  "Generate data if no file is named");
  line.add_option("--synthetic-train-samples N", o.synthetic_train_samples, "An epoch's samples");
  line.add_option("--synthetic-eval-samples N", o.synthetic_eval_samples, "0: no evaluation");
  line.add_option("--synthetic-skew S", o.synthetic_skew, "The exponent of the ids' power law");
  line.add_option("--synthetic-seed N", o.synthetic_seed, "Chooses the data");
  line.add_option("--resident-batches N", o.resident_batches,
                  "Cycle over this many, held in memory; 0: stream");
  line.add_option("--reader-threads N", o.reader_threads, "For each rank");

  line.add_option("--seed N", o.seed, "Chooses the initial weights");
  line.add_option("--batch-size N", o.batch_size, "Over all ranks");
  line.add_option("--batch-size-per-rank N", o.batch_size_per_rank,
                  "If not 0, sets the batch size instead");
  line.add_option("--optimizer NAME", o.optimizer, "adagrad or sgd");
  line.add_option("--learning-rate RATE", o.learning_rate, "Between warm-up and decay");
  line.add_option("--warmup-steps N", o.warmup_steps, "Over which the rate rises from 0");
  line.add_option("--decay-start-step N", o.decay_start_step, "From which it falls");
  line.add_option("--decay-steps N", o.decay_steps, "Over which it falls to 0; 0: never");
  line.add_option("--schedule-batch-size N", o.schedule_batch_size,
                  "If not 0, those steps are for this batch size, and are scaled");
  line.add_option("--freeze-tables BOOLEAN", o.freeze_tables, "Train the dense layers only");
  line.add_option("--epochs N", o.epochs, "Stop after this many; may be a fraction");
  line.add_option("--steps N", o.steps, "If not 0, stop after this many instead");
  line.add_option("--measure-from-step N", o.measure_from_step,
                  "Leave earlier steps out of the speed");
  line.add_option("--eval-interval EPOCHS", o.eval_interval, "0: only at the end");
  line.add_option("--target-auc AUC", o.target_auc, "Stop on reaching it; 0: no target");
  line.add_option("--timeout SECONDS", o.timeout, "Give up after this long without progress");

  line.add_option("--submitter NAME", o.submitter, "For the log");
  line.add_option("--system-name NAME", o.system_name, "For the log");
  line.add_option("--division NAME", o.division, "For the log");
}

}  // namespace mlbench::dlrm
