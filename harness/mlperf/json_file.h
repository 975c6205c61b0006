#pragma once

#include <string>

#include "mllog/value.h"
#include "support/files.h"

namespace mlbench::mlperf {

/// A JSON object as MLPerf's Python tools would read it. Throws InputError with file and line.
mllog::Value read_json_object(const Path& file);

/// With one member a line.
std::string json_file_text(const mllog::Object& members);

}  // namespace mlbench::mlperf
