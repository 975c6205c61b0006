#include "harness/config/check_keys.h"

namespace mlbench {
namespace {

using enum ValueType;

constexpr double kHuge = 1e300;

constexpr KeySpec kKeys[] = {
    {.key = "scope", .type = kChoice, .fallback = "job", .choices = "job node pair"},
    {"pair_rounds", kInteger, "0", 0, 100'000},
    {"optional", kBoolean, "false"},
    {"only.cpu", kList},
    {"only.accelerator", kList},

    {"checks.load", kBoolean, "true"},
    {"checks.programs", kList},
    {"checks.require.*"},
    {"checks.forbid.*"},

    {"checks.metrics.*.pattern"},
    {"checks.metrics.*.mllog"},
    {"checks.metrics.*.unit"},
    {.key = "checks.metrics.*.better", .type = kChoice, .choices = "higher lower neither"},
    {.key = "checks.metrics.*.take", .type = kChoice, .choices = "first last min max mean sum"},

    {"checks.references.*", kNumber, "", -kHuge, kHuge},
    {"checks.tolerance", kPercentage, "10%"},
    {"checks.tolerances.*", kPercentage},
    {"checks.minimum.*", kNumber, "", -kHuge, kHuge},
    {"checks.maximum.*", kNumber, "", -kHuge, kHuge},

    {"checks.outliers.enabled", kBoolean, "true"},
    {"checks.outliers.sigmas", kNumber, "5", 0, 1000},
    {"checks.outliers.floor", kPercentage, "10%"},
    {"checks.outliers.floors.*", kPercentage},
    {"checks.outliers.ignore", kList},
    {"checks.facts.ignore", kList},
};

}  // namespace

std::span<const KeySpec> check_keys() { return kKeys; }

}  // namespace mlbench
