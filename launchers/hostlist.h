#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace mlbench {

/// The names in one of Slurm's lists, such as "gpu[01-04,07],rack[1-2]n[1-8]". Throws InputError if
/// it is none.
Strings expand_hostlist(std::string_view list);

/// Such a list of the names, in order and each once.
std::string compress_hostlist(const Strings& names);

/// Sorted with n2 before n10.
Strings in_host_order(Strings names);

}  // namespace mlbench
