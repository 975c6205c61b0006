#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace mlbench {

/// Seconds in a time of Slurm's grammar: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S or UNLIMITED.
/// No limit is 0. Nothing if the text is no such time.
std::optional<int64_t> parse_slurm_time(std::string_view text);

}  // namespace mlbench
