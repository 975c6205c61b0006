#include "harness/config/settings.h"

#include "harness/config/references.h"

namespace mlbench {

const Setting* Settings::find(std::string_view key) const {
  const auto found = values_.find(key);
  return found != values_.end() ? &found->second : nullptr;
}

void Settings::overlay(const Settings& stronger) {
  for (const auto& [key, setting] : stronger.values_) values_[key] = setting;
}

std::string Settings::text(std::string_view key) const {
  return join(expand(*this, key, placeholder_variables()).items, ",");
}

Strings Settings::list(std::string_view key) const {
  Strings items = expand(*this, key, placeholder_variables()).items;
  std::erase(items, "");
  return items;
}

Strings Settings::keys_in(std::string_view section) const {
  const std::string prefix = std::string(section) + '.';
  Strings keys;
  for (const auto& [key, setting] : values_) {
    if (key.starts_with(prefix)) keys.push_back(key);
  }
  return keys;
}

}  // namespace mlbench
