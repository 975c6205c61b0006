#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/config/settings.h"
#include "results_db/rows.h"
#include "support/files.h"

namespace mlbench::analysis {

using Facts = std::map<std::string, std::string>;

/// What a result was made with, under names that are alike for our runs and imported ones.
struct Provenance {
  Facts configuration;
  Facts software;
  Facts hardware;

  static constexpr std::pair<const char*, Facts Provenance::*> kAreas[] = {
      {"configuration", &Provenance::configuration},
      {"software", &Provenance::software},
      {"hardware", &Provenance::hardware}};

  /// Reports are passed around, so what looks like a secret is hidden.
  void add_settings(const Settings& settings);
  /// A fact that varies between nodes or GPUs gives each value, and where the rarer ones are.
  void add_facts(const std::vector<ProvenanceRow>& rows);
  /// From MLPerf's `systems/<system>.json`. Throws InputError if it is damaged.
  void add_system_description(const Path& file);
};

}  // namespace mlbench::analysis
