#pragma once

// What the printers of JSON share. Like support/json.h, it is for source files only.

#include <string_view>
#include <vector>

#include "support/json.h"

namespace mlbench {

inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

template <typename Item, typename Encode>
Json list_of(const std::vector<Item>& items, Encode encode) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(encode(item));
  return list;
}

}  // namespace mlbench
