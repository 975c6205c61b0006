#include "harness/checks/check.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace mlbench::checks {

std::string_view Place::noun() const {
  if (is_link()) return "link";
  return gpu ? "GPU" : "node";
}

std::string Place::describe() const {
  std::string text = node;
  if (gpu) text += fmt::format("{}GPU {}", node.empty() ? "" : " ", *gpu);
  if (is_link()) text += " <-> " + peer;
  return text;
}

bool Place::operator<(const Place& other) const {
  return std::tie(node, peer, gpu) < std::tie(other.node, other.peer, other.gpu);
}

std::string_view word_for(Outcome outcome) {
  if (outcome == Outcome::kPassed) return "passed";
  return outcome == Outcome::kFailed ? "failed" : "skipped";
}

std::string_view word_for(Better better) {
  if (better == Better::kHigher) return "higher";
  return better == Better::kLower ? "lower" : "neither";
}

Better better_from(std::string_view word) {
  if (word == "lower") return Better::kLower;
  return word == "neither" ? Better::kNeither : Better::kHigher;
}

std::string Check::title() const {
  std::string text = name.empty() ? kind : kind + ' ' + name;
  return trial ? fmt::format("trial {}: {}", *trial, text) : text;
}

std::string Check::where() const {
  return places > 1 ? count_of(places, place.noun()) : place.describe();
}

std::string format_figure(double value, std::string_view unit) {
  const bool whole = std::abs(value) >= 1000 && std::abs(value) < 1e15;
  const std::string number = whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
  return unit.empty() ? number : fmt::format("{} {}", number, unit);
}

bool matches_any(const Strings& globs, const std::string& text) {
  return std::any_of(globs.begin(), globs.end(), [&](const std::string& glob) {
    return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
  });
}

}  // namespace mlbench::checks
