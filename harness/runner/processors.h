#pragma once

#include <string>
#include <string_view>

namespace mlbench {

/// "x86_64/amd/zen2", from uname's machine, /proc/cpuinfo and an Arm chip's `soc_id`.
std::string cpu_name(std::string_view machine, std::string_view cpuinfo, std::string_view soc);

/// That of this host.
std::string cpu_name();

/// "nvidia/cc80" for the first GPU that answers, else "none".
std::string accelerator_name();

}  // namespace mlbench
