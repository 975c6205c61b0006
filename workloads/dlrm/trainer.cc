#include "workloads/dlrm/trainer.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/process.h"
#include "workloads/dlrm/auc.h"

namespace mlbench::dlrm {
namespace {

/// Looking at the loss makes the host wait for the GPU, so it is done only this often.
constexpr int64_t kStepsBetweenChecks = 100;

constexpr std::pair<const char*, double PhaseTimes::*> kPhases[] = {
    {"input", &PhaseTimes::input},
    {"embeddings", &PhaseTimes::embeddings},
    {"dense", &PhaseTimes::dense},
    {"communication", &PhaseTimes::communication},
    {"optimizer", &PhaseTimes::optimizer}};

/// Ends training. All ranks come to it together, so they can close the log in good order.
class RunFailed : public Error {
 public:
  using Error::Error;
};

}  // namespace

Trainer::Trainer(const Options& options, const Problem& problem, Backend& backend,
                 const Ranks& ranks, const mllog::Writer& log, Watchdog& watchdog)
    : options_(options),
      problem_(problem),
      backend_(backend),
      ranks_(ranks),
      log_(log),
      watchdog_(watchdog),
      batching_{options.global_batch(ranks.size()), ranks.rank(), ranks.size()},
      schedule_(options.schedule(batching_.global_batch)),
      tiers_(backend, ranks, problem.spec),
      train_(*problem.train, batching_, backend, options) {
  if (problem.eval) eval_.emplace(*problem.eval, batching_, backend, options);
}

std::optional<std::string> Trainer::run(const std::string& gpu_uuid) {
  tiers_.log_medium(log_);
  ranks_.barrier();
  log_.stop("init_stop");
  log_.start("run_start");
  train_.start();
  if (eval_) eval_->start();

  std::optional<std::string> failure;
  log_.start("epoch_start", position());
  try {
    train_to_the_end();
  } catch (const RunFailed& error) {
    failure = error.what();
  }
  log_.stop("epoch_stop", position());
  mllog::Object outcome = position();
  outcome.emplace_back("status", failure ? "aborted" : "success");
  log_.stop("run_stop", outcome);

  if (measured_.steps > 0) {
    log_.comment(fmt::format("{} steps: {:.3f} ms a step, {:.0f} samples/s", measured_.steps,
                             measured_.per_step_ms(measured_.seconds),
                             measured_.samples / measured_.seconds));
  }
  if (!failure) {
    const PhaseTimes times = time_phases();
    report_phases(times);
    report_ranks(times, gpu_uuid);
  }
  return failure;
}

void Trainer::train_to_the_end() {
  const Dataset& data = *problem_.train;
  const int64_t last_step =
      options_.steps > 0 ? options_.steps
                         : std::llround(std::ceil(options_.epochs * batching_.batches_in(data)));
  const auto scheduled =
      static_cast<int64_t>(options_.eval_interval * data.samples() / batching_.global_batch);
  const int64_t interval =
      eval_ && options_.eval_interval > 0 ? std::max<int64_t>(scheduled, 1) : last_step;

  double best = 0;
  while (step_ < last_step) {
    train_until(std::min(step_ + interval, last_step));
    if (eval_) best = std::max(best, evaluate());
    if (options_.target_auc > 0 && best >= options_.target_auc) return;
  }
  if (options_.target_auc > 0) {
    throw RunFailed("the best AUC in {} steps was {:.5f}, short of the target {}", step_, best,
                    options_.target_auc);
  }
}

void Trainer::train_until(int64_t last_step) {
  while (step_ < last_step) {
    const int64_t stop =
        step_ < options_.measure_from_step ? options_.measure_from_step : last_step;
    train_stretch(std::min({step_ + kStepsBetweenChecks, stop, last_step}));
    if (step_ == last_step || since_report_.elapsed() > Seconds(2)) report_speed();
  }
}

void Trainer::train_stretch(int64_t end) {
  const Stopwatch stretch;
  const int64_t begin = step_;
  const double waited_before = train_.seconds_waited();
  tiers_.begin_stretch();
  int64_t samples = 0;
  for (; step_ < end; ++step_) {
    batch_ = train_.next();
    backend_.train(batch_, schedule_.at(step_));
    samples += batch_.global_samples;
    watchdog_.note_progress();
  }
  samples_ += samples;
  loss_ = mean_loss(samples);
  const bool measured = begin >= options_.measure_from_step;
  tiers_.end_stretch(measured);
  if (!measured) return;
  measured_.steps += end - begin;
  measured_.samples += samples;
  measured_.seconds += stretch.seconds();
  measured_.seconds_waited += train_.seconds_waited() - waited_before;
}

double Trainer::mean_loss(int64_t samples) {
  const double loss = ranks_.total(backend_.take_loss()) / samples;
  if (!std::isfinite(loss)) {
    throw RunFailed("the loss is NaN or infinite by step {}; is the learning rate too high?",
                    step_);
  }
  return loss;
}

double Trainer::evaluate() {
  log_.start("eval_start", position());
  const Stopwatch evaluating;
  int64_t samples = 0;
  for (int64_t i = 0; i < eval_->batches(); ++i) {
    const Batch batch = eval_->next();
    backend_.score(batch);
    samples += batch.global_samples;
    watchdog_.note_progress();
  }
  const double loss = mean_loss(samples);
  const std::optional<double> auc = take_auc(backend_, ranks_, samples);
  if (!auc)
    throw RunFailed("there is no AUC, as all {} evaluation samples have the same label", samples);
  const double rate = samples / evaluating.seconds();

  log_.event("eval_accuracy", *auc, position());
  log_.stop("eval_stop", position());
  log_.event(mllog::kStatsKey,
             mllog::Object{{"eval_loss", loss}, {"eval_samples_per_second", rate}}, position());
  return *auc;
}

void Trainer::report_speed() {
  since_report_ = Stopwatch();
  mllog::Object stats;
  if (measured_.steps > 0) {
    stats = {{"step_ms", measured_.per_step_ms(measured_.seconds)},
             {"samples_per_second", measured_.samples / measured_.seconds},
             {"input_wait_ms", measured_.per_step_ms(measured_.seconds_waited)}};
  }
  stats.emplace_back("loss", loss_);
  tiers_.add_stats(measured_.steps, stats);
  log_.event(mllog::kStatsKey, stats, position());
}

/// Repeats the last step after `run_stop`, so that timing its parts slows nothing that counts.
PhaseTimes Trainer::time_phases() {
  constexpr int kSteps = 3;
  std::vector<PhaseTimes> steps(kSteps);
  for (PhaseTimes& times : steps) {
    times = backend_.train_and_time(batch_, schedule_.at(step_));
    watchdog_.note_progress();
  }
  PhaseTimes medians;
  for (const auto& [name, member] : kPhases) {
    std::ranges::sort(steps, {}, member);
    medians.*member = steps[kSteps / 2].*member;
  }
  return medians;
}

void Trainer::report_phases(const PhaseTimes& times) {
  mllog::Object stats;
  for (const auto& [name, member] : kPhases)
    stats.emplace_back(fmt::format("phase_{}_ms", name), times.*member);
  log_.event(mllog::kStatsKey, stats, position());
}

/// Only the dense work is the same on every rank, so only that can tell a straggler.
void Trainer::report_ranks(const PhaseTimes& times, const std::string& gpu_uuid) {
  const double waited = measured_.steps > 0 ? measured_.per_step_ms(measured_.seconds_waited) : 0;
  const std::vector<float> milliseconds = ranks_.concatenate(
      std::vector{static_cast<float>(times.dense + times.optimizer), static_cast<float>(waited)});
  const std::vector<std::string> nodes = ranks_.gather(node_name());
  const std::vector<std::string> gpus = ranks_.gather(gpu_uuid);
  for (size_t rank = 0; rank < nodes.size(); ++rank) {
    mllog::Object record = {{"rank", rank},
                            {"node", nodes[rank]},
                            {"compute_ms", double{milliseconds[2 * rank]}},
                            {"input_wait_ms", double{milliseconds[2 * rank + 1]}}};
    if (!gpus[rank].empty()) record.emplace_back("gpu_uuid", gpus[rank]);
    log_.event(mllog::kRankKey, record);
  }
}

mllog::Object Trainer::position() const {
  // Readers multiply this by the logged `train_samples`.
  const int64_t epoch = options_.samples_used(*problem_.train, batching_.global_batch);
  return {{"epoch_num", static_cast<double>(samples_) / epoch}, {"step", step_}};
}

}  // namespace mlbench::dlrm
