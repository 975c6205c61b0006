#pragma once

#include <memory>
#include <string>

#include "telemetry/sample_file.h"

namespace prometheus {
class Exposer;
}

namespace mlbench::telemetry {

/// Serves a node's latest sample at /metrics.
class MetricsEndpoint {
 public:
  /// Port 0 takes any free one. Throws Error if the address cannot be had.
  MetricsEndpoint(const std::string& address, int port, const std::string& run,
                  const SampleHeader& header);
  ~MetricsEndpoint();

  std::string url() const;
  void publish(const Sample& sample);

 private:
  class Latest;
  std::string address_;
  std::shared_ptr<Latest> latest_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace mlbench::telemetry
