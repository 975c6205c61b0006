#include "harness/analysis/wording.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>
#include <cstring>

namespace mlbench::analysis {
namespace {

std::string four_digits(double value) {
  if (std::abs(value) < 999.95 || !(std::abs(value) < 1e15)) return fmt::format("{:.4g}", value);
  std::string digits = fmt::format("{:.0f}", std::abs(value));
  for (ptrdiff_t at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return (value < 0 ? "-" : "") + digits;
}

/// Divides a value by 1,000 until it is below 1,000, and returns the result with its SI prefix.
std::pair<double, std::string> with_prefix(double value) {
  std::string prefix;
  for (const char* next : {"k", "M", "G", "T", "P"}) {
    if (std::abs(value) < 999.95) break;
    value /= 1000;
    prefix = next;
  }
  return {value, prefix};
}

}  // namespace

std::string percent(double share) {
  const double value = share * 100;
  const bool coarse = std::abs(value) >= 4.95 || value == 0;
  return fmt::format("{:.{}f}%", value, coarse ? 0 : 1);
}

std::string signed_percent(double share) { return fmt::format("{:+.1f}%", share * 100); }

std::string figure(double value) {
  if (std::abs(value) < 1e6) return four_digits(value);
  const auto [scaled, prefix] = with_prefix(value);
  return four_digits(scaled) + ' ' + prefix;
}

std::string quantity(double value, std::string_view unit) {
  if (unit == "J" || unit == "W" || unit == "B" || unit == "B/s" || unit == "Hz") {
    const auto [scaled, prefix] = with_prefix(value);
    return fmt::format("{} {}{}", four_digits(scaled), prefix, unit);
  }
  return unit.empty() ? figure(value) : fmt::format("{} {}", figure(value), unit);
}

std::string listing(const Strings& items, size_t most) {
  if (items.size() < 2) return join(items, "");
  const bool cut = items.size() > most;
  const size_t first = cut ? most : items.size() - 1;
  return join({items.begin(), items.begin() + static_cast<ptrdiff_t>(first)}, ", ") + " and " +
         (cut ? fmt::format("{} more", items.size() - most) : items.back());
}

std::string trial_names(const std::vector<int>& trials) {
  if (trials.size() > 2 && trials.back() - trials.front() + 1 == std::ssize(trials)) {
    return fmt::format("trials {} to {}", trials.front(), trials.back());
  }
  Strings numbers;
  for (const int trial : trials) numbers.push_back(std::to_string(trial));
  return (trials.size() == 1 ? "trial " : "trials ") + listing(numbers);
}

std::string capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

bool natural_less(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

}  // namespace mlbench::analysis
