#pragma once

#include <functional>
#include <memory>
#include <string>

#include "telemetry/metric.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace mlbench::telemetry {

/// Serves /metrics.
class MetricsEndpoint {
 public:
  /// Is called at each scrape, on another thread, and must not throw.
  using Collect = std::function<std::vector<Metric>()>;

  /// Port 0 takes any free one. Throws Error if the address cannot be had.
  MetricsEndpoint(const std::string& address, int port, Collect collect);
  ~MetricsEndpoint();

  /// "host:port", with this host's name in place of an address that stands for all.
  std::string target() const;
  std::string url() const { return "http://" + target() + "/metrics"; }

 private:
  std::string address_;
  std::shared_ptr<prometheus::Collectable> families_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace mlbench::telemetry
