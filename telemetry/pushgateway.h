#pragma once

#include <thread>

#include "support/clock.h"
#include "telemetry/metrics_endpoint.h"

namespace mlbench::telemetry {

/// Pushes metrics to a Pushgateway from a thread of its own, and withdraws them at its end, since
/// the gateway would serve them for ever. A gateway that fails or hangs costs one warning.
class Pusher {
 public:
  /// `group` sets these metrics apart from those of other pushers.
  Pusher(const std::string& url, const Labels& group, Seconds period,
         MetricsEndpoint::Collect collect);

 private:
  void run(const std::stop_token& stop);
  void send(const char* method, const std::string& body);

  std::string gateway_;
  std::string group_path_;
  Seconds period_;
  MetricsEndpoint::Collect collect_;
  bool warned_ = false;
  std::jthread thread_;
};

}  // namespace mlbench::telemetry
