#pragma once

#include <string>

namespace mlbench {

/// Decimal units, as disks and data sheets use them: "209.1 GB".
std::string format_bytes(double bytes);

/// "4.2 s", "3 min 05 s" or "2 h 07 min".
std::string format_duration(double seconds);

}  // namespace mlbench
