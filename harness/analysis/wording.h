#pragma once

// How findings and reports spell figures.

#include <string>
#include <vector>

#include "support/text.h"

namespace mlbench::analysis {

/// "41%", "2.5%".
std::string percent(double share);

/// Four significant digits, with a prefix from a million on: "55,296", "19.73 M", "0.8028".
std::string figure(double value);

/// The same with a unit, which takes the prefix if it is one of SI's: "1.204 MJ", "19.73 M
/// samples".
std::string quantity(double value, std::string_view unit);

/// "a", "a and b", "a, b and c"; beyond `most`, "a, b and 7 more".
std::string listing(const Strings& items, size_t most = 6);

/// "trial 2", "trials 0 and 3", "trials 0 to 9".
std::string trial_names(const std::vector<int>& trials);

/// Leaves alone a text that does not start with a lower-case letter.
std::string capitalized(std::string text);

/// Orders "n2" before "n10".
bool natural_less(const std::string& a, const std::string& b);

}  // namespace mlbench::analysis
