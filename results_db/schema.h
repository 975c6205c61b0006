#pragma once

#include <optional>

#include "results_db/sqlite.h"
#include "support/files.h"

namespace mlbench {

/// The format version of a database. Throws InputError, having changed nothing, if it is newer than
/// this program's.
int checked_schema_version(const sqlite::Connection& connection, const Path& file);

/// Brings an empty or older database to the current format, or to an earlier one if that is given.
void migrate_schema(sqlite::Connection& connection, const Path& file,
                    std::optional<int> target = {});

}  // namespace mlbench
