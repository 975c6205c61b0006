#pragma once

#include "harness/config/catalog.h"

namespace mlbench {

/// `plural` is "benchmarks", "suites", "systems" or "presets", which are those of benchmarks.
std::string catalog_text(std::string_view plural, const std::vector<CatalogEntry>& entries);
std::string catalog_json(std::string_view plural, const std::vector<CatalogEntry>& entries);

}  // namespace mlbench
