#include "harness/config/telemetry_keys.h"

namespace mlbench {
namespace {

using enum ValueType;

constexpr KeySpec kKeys[] = {
    {"telemetry.enabled", kBoolean, "true"},
    {"telemetry.interval", kNumber, "1", 0.01, 3600},
    {"telemetry.prometheus.enabled", kBoolean, "false"},
    {"telemetry.prometheus.address", kText, "127.0.0.1"},
    {"telemetry.prometheus.port", kInteger, "0", 0, 65535},
};

}  // namespace

std::span<const KeySpec> telemetry_keys() { return kKeys; }

}  // namespace mlbench
