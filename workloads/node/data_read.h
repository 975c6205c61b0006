#pragma once

#include "support/files.h"
#include "workloads/common/pattern.h"
#include "workloads/node/probe.h"

namespace mlbench::node {

/// Reads a file, or the files in and below a folder, past the page cache. It writes nothing.
///
/// A step reads a few blocks on each of `threads`, going on from a place that `pattern` picks, so
/// that nodes do not warm a server's cache for each other. Nobody knows what the files should hold,
/// so it is checked that each block is whole, and that one of them reads the same a second time.
/// Throws Error if there is nothing to read.
std::unique_ptr<Probe> make_data_read(const Path& data, int threads, Pattern pattern);

}  // namespace mlbench::node
