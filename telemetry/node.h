#pragma once

// This node's hardware, for any program: the monitor, an inventory or a burn-in.

#include "support/clock.h"
#include "telemetry/source.h"

namespace mlbench::telemetry {

/// A source that has said what it is.
struct OpenSource {
  std::shared_ptr<Source> source;
  std::vector<Series> series;
};

struct Node {
  std::vector<OpenSource> sources;  ///< Give them to a Sampler.
  Facts facts;
};

/// The names that SourceSettings::kinds may have.
Strings source_kinds();

/// A source that fails, or does not answer within `patience`, is left out with a warning. Throws
/// InputError for an unknown kind.
Node open_node(const SourceSettings& settings = {}, Seconds patience = Seconds(20));

}  // namespace mlbench::telemetry
