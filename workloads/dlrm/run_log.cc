#include "workloads/dlrm/run_log.h"

#include <algorithm>

#include "support/process.h"

namespace mlbench::dlrm {

void log_submission(const mllog::Writer& log, const Options& options) {
  const auto or_unknown = [](const std::string& name) { return name.empty() ? "unknown" : name; };
  log.event("submission_benchmark", "dlrm_dcnv2");
  log.event("submission_org", or_unknown(options.submitter));
  log.event("submission_platform", or_unknown(options.system_name));
  log.event("submission_division", options.division);
  // Dropping the page cache takes root, so it is for whoever starts the trial to do.
  log.event("cache_clear", environment_variable("MLBENCH_CACHE_CLEARED") == "1");
  log.start("init_start");
}

void log_hyperparameters(const mllog::Writer& log, const Options& options, const Problem& problem,
                         int global_batch) {
  log.event("seed", options.seed);
  log.event("global_batch_size", global_batch);
  log.event("gradient_accumulation_steps", 1);
  log.event("opt_name", "adagrad");
  log.event("opt_base_learning_rate", options.learning_rate);
  log.event("opt_adagrad_epsilon", 1e-8);
  for (const char* unused :
       {"opt_adagrad_learning_rate_decay", "opt_weight_decay",
        "opt_adagrad_initial_accumulator_value", "opt_learning_rate_warmup_steps",
        "opt_learning_rate_decay_start_step", "opt_learning_rate_decay_steps"}) {
    log.event(unused, 0);
  }
  const auto samples_used = [&](const Dataset& data) {
    const int64_t held = int64_t{options.resident_batches} * global_batch;
    return held > 0 ? std::min(held, data.samples()) : data.samples();
  };
  log.event("train_samples", samples_used(*problem.train));
  log.event("eval_samples", problem.eval ? samples_used(*problem.eval) : 0);
  for (const std::string& caveat : problem.caveats) log.event(mllog::kCaveatKey, caveat);
}

}  // namespace mlbench::dlrm
