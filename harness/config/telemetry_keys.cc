#include "harness/config/telemetry_keys.h"

namespace mlbench {
namespace {

using enum ValueType;

constexpr KeySpec kKeys[] = {
    {"telemetry.enabled", kBoolean, "true"},
    {"telemetry.interval", kNumber, "1", 0.01, 3600},
    {"telemetry.sources.cpu", kBoolean, "true"},
    {"telemetry.sources.memory", kBoolean, "true"},
    {"telemetry.sources.gpu", kBoolean, "true"},
    {"telemetry.sources.disk", kBoolean, "true"},
    {"telemetry.sources.network", kBoolean, "true"},
    {"telemetry.sources.infiniband", kBoolean, "true"},
    {"telemetry.sources.rapl", kBoolean, "true"},
    {"telemetry.sources.hwmon", kBoolean, "true"},
    {"telemetry.sources.ipmi", kBoolean, "false"},
    {"telemetry.power_command"},
    {"telemetry.energy_command"},
    {"telemetry.prometheus.enabled", kBoolean, "false"},
    {"telemetry.prometheus.address", kText, "127.0.0.1"},
    {"telemetry.prometheus.port", kInteger, "0", 0, 65535},
    {"telemetry.prometheus.discovery_dir", kPath},
    {"telemetry.prometheus.pushgateway"},
};

}  // namespace

std::span<const KeySpec> telemetry_keys() { return kKeys; }

}  // namespace mlbench
