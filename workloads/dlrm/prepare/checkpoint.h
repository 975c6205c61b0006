#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace mlbench::dlrm::prepare {

/// All that the output depends on.
struct Recipe {
  std::string settings;
  Strings inputs;  ///< For each, what tells whether it has changed.

  std::string digest() const;
};

/// How far a text file has been read.
struct TextCursor {
  int64_t offset = 0;
  int64_t lines = 0;
  int64_t rows = 0;
  bool done = false;
};

/// How the work files of text are cut up. A checkpoint that does not say has them whole.
struct SpoolCuts {
  int64_t segment_rows = int64_t{1} << 48;
  int band_columns = 26;  ///< The columns whose ids share a file.
};

/// How far each stage has come. The work files hold at least this much.
struct Checkpoint {
  Recipe recipe;
  SpoolCuts cuts;
  std::vector<TextCursor> texts;
  std::vector<int64_t> distinct_ids;  ///< Of each column; 0 until it is renumbered.
  bool permuted = false;
  int64_t bucket_rows = 0;
  std::vector<int64_t> bucket_fill;
  int64_t rows_written = 0;
  int64_t text_bytes_written = 0;  ///< To the text file that is being generated.
  std::vector<uint32_t> checksums;
  bool complete = false;  ///< The output only needs moving into place.
};

void write_checkpoint(const Path& file, const Checkpoint& checkpoint);
/// Throws InputError.
Checkpoint read_checkpoint(const Path& file);

}  // namespace mlbench::dlrm::prepare
