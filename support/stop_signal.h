#pragma once

#include "support/clock.h"

namespace mlbench {

/// From now on SIGINT and SIGTERM do not end the program but are noted for stop_signal().
void catch_stop_signals();

/// The next such signal ends the program again.
void release_stop_signals();

/// The signal that asked us to stop, or 0.
int stop_signal();

/// Returns false, early, once a stop signal has come.
bool sleep_unless_stopped(Seconds duration);

/// The same, and also once standard input has closed. That is how a job ends its helpers on every
/// node, even if it is killed.
bool sleep_while_input_is_open(Seconds duration);

}  // namespace mlbench
