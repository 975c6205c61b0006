#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "telemetry/node.h"
#include "telemetry/sample_file.h"

namespace mlbench::telemetry {

/// Samples sources side by side, each on a thread of its own, so that one that is slow or hangs
/// holds up no other. A source is absent from the samples that are asked for while it is busy.
class Sampler {
 public:
  /// An answer that takes longer is dropped, as it may tell of any moment since.
  static constexpr Seconds kPatience{5};

  explicit Sampler(const std::vector<OpenSource>& sources);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  /// A source that is still busy may hang, so its thread is abandoned.
  ~Sampler();

  const std::vector<Series>& series() const { return series_; }

  /// Begins a sample, with the present as its time.
  void ask();
  /// The samples that are done, in order. Waits up to `timeout` for all to be.
  std::vector<Sample> take(Seconds timeout = kPatience);
  /// Both, for those who want one sample now.
  Sample sample();

 private:
  struct Shared;

  std::vector<Series> series_;
  std::shared_ptr<Shared> shared_;
  std::vector<std::thread> threads_;
};

}  // namespace mlbench::telemetry
