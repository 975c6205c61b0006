#pragma once

// What sources are made of, where each series has a file or a call of its own.

#include <functional>

#include "support/kernel_files.h"
#include "telemetry/source.h"

namespace mlbench::telemetry {

struct Sensor {
  Series series;
  std::function<Reading()> read;
};

std::shared_ptr<Source> make_source(std::vector<Sensor> sensors, Facts facts = {});

/// The word at `position` of a text, if it is a finite number.
Reading number_in(std::string_view text, size_t position = 0);

/// Reads such a word of a file, times `factor`.
std::function<Reading()> file_reader(Path file, double factor = 1, size_t position = 0);

template <typename Number>
Reading scaled(std::optional<Number> value, double factor = 1) {
  return value ? Reading(static_cast<double>(*value) * factor) : std::nullopt;
}

}  // namespace mlbench::telemetry
