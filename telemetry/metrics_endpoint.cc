#include "telemetry/metrics_endpoint.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <mutex>

#include "support/error.h"

namespace mlbench::telemetry {

/// Builds the metrics at each scrape, so that a sensor that stops answering disappears.
class MetricsEndpoint::Latest : public prometheus::Collectable {
 public:
  Latest(std::string run, SampleHeader header) : run_(std::move(run)), header_(std::move(header)) {}

  void set(const Sample& sample) {
    const std::lock_guard lock(mutex_);
    readings_ = sample.readings;
  }

  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::lock_guard lock(mutex_);
    std::map<std::string, prometheus::MetricFamily> by_name;
    for (size_t i = 0; i < readings_.size(); ++i) {
      if (!readings_[i]) continue;
      const Series& series = header_.series[i];
      prometheus::MetricFamily& family = by_name[series.name];
      family.name = "mlbench_" + series.name + (series.counter ? "_total" : "");
      family.help = series.help;
      family.type =
          series.counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
      prometheus::ClientMetric& metric = family.metric.emplace_back();
      metric.label = {{"run", run_}, {"node", header_.node}};
      if (!series.device.empty()) metric.label.push_back({"gpu", series.device});
      metric.counter.value = metric.gauge.value = *readings_[i];
    }
    std::vector<prometheus::MetricFamily> families;
    for (auto& [name, family] : by_name) families.push_back(std::move(family));
    return families;
  }

 private:
  std::string run_;
  SampleHeader header_;
  mutable std::mutex mutex_;
  std::vector<Reading> readings_;
};

MetricsEndpoint::MetricsEndpoint(const std::string& address, int port, const std::string& run,
                                 const SampleHeader& header)
    : address_(address), latest_(std::make_shared<Latest>(run, header)) {
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(fmt::format("{}:{}", address, port), 1);
  } catch (const std::exception&) {
    // The library's own message names no cause.
    throw Error("cannot listen on {}:{}; the port is taken or the address is not this node's",
                address, port);
  }
  exposer_->RegisterCollectable(latest_);
}

MetricsEndpoint::~MetricsEndpoint() = default;

std::string MetricsEndpoint::url() const {
  return fmt::format("http://{}:{}/metrics", address_, exposer_->GetListeningPorts().at(0));
}

void MetricsEndpoint::publish(const Sample& sample) { latest_->set(sample); }

}  // namespace mlbench::telemetry
