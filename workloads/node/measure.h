#pragma once

// Runs the tests of a rank's devices, prints their rows, and notes metrics and faults. All of these
// are collective.

#include "workloads/common/check_program.h"
#include "workloads/node/probe.h"

namespace mlbench::node {

struct Devices {
  Device cpus;  ///< Every rank has the same tests here, and a node's rate is their sum.
  std::vector<Device> gpus;
};

void print_column_names(Check& check);

/// Gives each test `seconds`: first those of the CPUs, then those of all GPUs side by side.
void measure(Check& check, Devices& devices, double seconds);

/// A test that only some ranks have, such as each node's first. The others pass null.
void measure_one(Check& check, Test* test, double seconds);

/// Loads all devices at once for `duration` seconds, or until the first fault on any rank.
void burn_in(Check& check, Devices& devices, double duration);

}  // namespace mlbench::node
