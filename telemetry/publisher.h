#pragma once

#include <mutex>

#include "telemetry/live_trial.h"
#include "telemetry/pushgateway.h"

namespace mlbench::telemetry {

struct PublishSettings {
  std::string run;
  bool serve = false;
  std::string address = "127.0.0.1";
  int port = 0;
  std::string discovery_prefix;  ///< "<node>.json" follows it. Empty: no such file.
  std::string pushgateway;
};

/// Tells Prometheus of a node's latest readings, in the ways that the settings ask for. What fails
/// is reported and done without.
class Publisher {
 public:
  /// `folder` is that of the samples.
  Publisher(const PublishSettings& settings, SampleHeader header, Path folder);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  ~Publisher();

  void publish(const Sample& sample);
  /// Empty unless it serves.
  std::string url() const { return endpoint_ ? endpoint_->url() : ""; }

 private:
  struct Latest {
    Reading reading;
    int64_t time_ms = 0;
  };

  void serve(const PublishSettings& settings);
  std::vector<Metric> metrics() const;

  std::string run_;
  SampleHeader header_;
  Path folder_;
  Path discovery_file_;
  mutable std::mutex mutex_;
  std::vector<Latest> latest_;
  LiveTrial live_;
  // Last, as their threads use the rest.
  std::optional<MetricsEndpoint> endpoint_;
  std::optional<Pusher> pusher_;
};

}  // namespace mlbench::telemetry
