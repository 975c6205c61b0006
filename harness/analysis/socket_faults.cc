#include <fmt/core.h>

#include <algorithm>

#include "harness/analysis/fault.h"
#include "harness/analysis/wording.h"

namespace mlbench::analysis {
namespace {

constexpr FaultKind kSockets{
    "nccl_sockets", FaultKind::Effect::kSlowness, "moved their traffic over TCP",
    "With NCCL_DEBUG=INFO, NCCL says why it found no RDMA device; a container needs "
    "/dev/infiniband and the verbs libraries. If sockets are meant, set env.NCCL_NET to Socket."};

/// NCCL says what it uses only with NCCL_DEBUG=INFO. Otherwise the traffic tells: collectives send
/// about as much as they receive, which reading data and writing checkpoints do not.
std::string socket_traffic(const Run& run, size_t period) {
  constexpr double kLeastBytesPerSecond = 50e6;
  double sent = 0;
  double received = 0;
  double by_rdma = 0;
  bool has_rdma = false;
  for (const Device& port : run.hardware.ports) {
    sent += port.during(period, "network_sent_bytes").increase;
    received += port.during(period, "network_received_bytes").increase;
    by_rdma += port.during(period, "infiniband_sent_bytes").increase;
    has_rdma |= port.during(period, "infiniband_port_active").all.maximum > 0;
  }
  const telemetry::Window& whole = run.trials[period].whole;
  const double node_seconds = run.row.nodes * std::max(whole.end_ms - whole.begin_ms, 1.0) / 1000;
  // IP over InfiniBand counts on both sides, and RDMA only on one.
  if (!has_rdma || run.hardware.gpus.empty() || sent < kLeastBytesPerSecond * node_seconds ||
      sent > 2 * received || received > 2 * sent || by_rdma > 1.5 * sent) {
    return "";
  }
  return fmt::format(
      "A node sent {} and received {} over IP, and sent {} over its active RDMA ports.",
      quantity(sent / node_seconds, "B/s"), quantity(received / node_seconds, "B/s"),
      quantity(by_rdma / node_seconds, "B/s"));
}

}  // namespace

void add_socket_faults(const Run& run, Faults& faults) {
  const auto setting = [&](const char* key) {
    return run.state ? to_lower(run.state->plan.settings.text(key)) : "";
  };
  if (run.row.nodes == 1 || setting("scope") == "node" || setting("env.NCCL_NET") == "socket")
    return;
  for (size_t period = 0; period < run.trials.size(); ++period) {
    const Trial& trial = run.trials[period];
    Strings evidence;
    for (const std::string& line : trial.timeline.nccl_socket_lines) {
      // On one node NCCL names a network too, which it then never uses.
      if (run.row.nodes > 1 || line.find("via NET/") != line.npos) {
        evidence.push_back(fmt::format("{} says: {}", trial.row.log, line));
      }
    }
    const bool logged = !evidence.empty();
    if (const std::string traffic = socket_traffic(run, period); !traffic.empty())
      evidence.push_back(traffic);
    if (evidence.empty()) continue;
    faults.push_back(
        {&kSockets,
         {},
         trial.index(),
         1,
         logged ? "fell back to TCP sockets during" : "seems to have used TCP sockets during",
         evidence,
         "NCCL"});
  }
}

}  // namespace mlbench::analysis
