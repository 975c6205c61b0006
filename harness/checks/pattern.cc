#include "harness/checks/pattern.h"

#include <re2/re2.h>

#include <array>
#include <list>

#include "harness/checks/check.h"
#include "support/error.h"
#include "support/line_reader.h"
#include "support/printable.h"

namespace mlbench::checks {
namespace {

/// The pieces of a very long line overlap by this much, so that a match may straddle their ends.
constexpr size_t kOverlap = size_t{64} << 10;

struct Piece {
  std::string_view text;
  int64_t line_number = 0;
  bool continues = false;  ///< It starts with a byte of the piece before.
  bool is_cut = false;
};

/// A byte at a cut end is context only, so that `^`, `$` and `\b` mean what they do in the line.
std::optional<Match> match_in(const Piece& piece, const Search& search) {
  const std::string_view text = piece.text;
  std::array<re2::StringPiece, 2> parts;
  if (!search.pattern.compiled().Match({text.data(), text.size()}, piece.continues ? 1 : 0,
                                       text.size() - (piece.is_cut ? 1 : 0), RE2::UNANCHORED,
                                       parts.data(), search.wants_group ? 2 : 1)) {
    return std::nullopt;
  }
  const size_t start = parts[0].data() - text.data();
  // The next piece has this one too, and perhaps more of it.
  if (piece.is_cut && start > text.size() - kOverlap) return std::nullopt;
  return Match{piece.line_number,
               text,
               {parts[0].data(), parts[0].size()},
               {parts[1].data(), parts[1].size()}};
}

}  // namespace

Pattern::Pattern(const std::string& text) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  compiled_ = std::make_shared<RE2>(text, options);
  if (!compiled_->ok()) throw InputError("{}", compiled_->error());
}

const std::string& Pattern::text() const { return compiled_->pattern(); }

int Pattern::groups() const { return compiled_->NumberOfCapturingGroups(); }

std::string Match::excerpt() const {
  constexpr size_t kLongest = 200;
  constexpr size_t kLeadIn = 40;
  size_t start = whole.data() - line.data();
  if (start + whole.size() <= kLongest || start <= kLeadIn) return shortened(trim(line), kLongest);
  for (start -= kLeadIn; start < line.size() && (line[start] & 0xc0) == 0x80;) ++start;
  return "..." + shortened(line.substr(start), kLongest);
}

void search_log(const Path& log, const std::vector<Search>& searches) {
  struct Open {
    const Search* search;
    int64_t matched_line = 0;
  };
  std::list<Open> open;
  for (const Search& search : searches) open.push_back({&search});

  LineReader reader(log);
  Piece piece;
  for (std::optional<std::string_view> text; !open.empty() && (text = reader.next());) {
    // One short of the limit is a piece that ended with a carriage return.
    piece = {*text, reader.line_number(), piece.is_cut,
             !reader.line_ended() && text->size() + 1 >= LineReader::kLongestLine};
    for (auto one = open.begin(); one != open.end();) {
      const auto match =
          one->matched_line == piece.line_number ? std::nullopt : match_in(piece, *one->search);
      if (match) one->matched_line = piece.line_number;
      one = match && !one->search->on_match(*match) ? open.erase(one) : std::next(one);
    }
    if (piece.is_cut) reader.resume_at(text->data() + text->size() - kOverlap);
  }
}

}  // namespace mlbench::checks
