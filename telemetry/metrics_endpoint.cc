#include "telemetry/metrics_endpoint.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include "support/error.h"
#include "support/process.h"

namespace mlbench::telemetry {
namespace {

class Families : public prometheus::Collectable {
 public:
  explicit Families(MetricsEndpoint::Collect collect) : collect_(std::move(collect)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    using enum prometheus::MetricType;
    std::vector<prometheus::MetricFamily> families;
    std::map<std::string, size_t> places;
    for (const Metric& one : collect_()) {
      const auto [place, is_new] = places.try_emplace(one.name, families.size());
      if (is_new) families.push_back({one.name, one.help, one.is_counter() ? Counter : Gauge});
      prometheus::ClientMetric& metric = families[place->second].metric.emplace_back();
      for (const auto& [name, value] : one.valid_labels()) metric.label.push_back({name, value});
      metric.counter.value = metric.gauge.value = one.value;
    }
    return families;
  }

 private:
  MetricsEndpoint::Collect collect_;
};

/// An IPv6 address needs brackets before a port.
std::string bracketed(const std::string& address) {
  const bool bare = address.find(':') != address.npos && !address.starts_with('[');
  return bare ? '[' + address + ']' : address;
}

}  // namespace

MetricsEndpoint::MetricsEndpoint(const std::string& address, int port, Collect collect)
    : address_(bracketed(address)), families_(std::make_shared<Families>(std::move(collect))) {
  // The server takes a list, in which a bare number is a port on every interface.
  if (address.empty() || address.find(',') != address.npos) {
    throw InputError("'{}' is not an address to listen on", address);
  }
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(fmt::format("{}:{}", address_, port), 2);
  } catch (const std::exception&) {
    // The library's own message names no cause.
    throw Error("cannot listen on {}:{}; the port is taken or the address is not this node's",
                address_, port);
  }
  exposer_->RegisterCollectable(families_);
}

MetricsEndpoint::~MetricsEndpoint() = default;

std::string MetricsEndpoint::target() const {
  const bool everywhere = address_ == "0.0.0.0" || address_ == "[::]";
  return fmt::format("{}:{}", everywhere ? host_name() : address_,
                     exposer_->GetListeningPorts().at(0));
}

}  // namespace mlbench::telemetry
