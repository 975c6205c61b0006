#pragma once

// What a report says, apart from its format. All strings are plain text; printers escape them.

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/finding.h"
#include "harness/report/run/plot.h"

namespace mlbench::report {

struct Grid {
  /// As for Table: '>' in front aligns a column to the right, and empty headings are not shown.
  Strings headings;
  std::vector<Strings> rows;

  /// Drops the columns in which every cell is empty, and puts "-" for the figures that are missing.
  Grid& tidy();
};

/// Horizontal bars, each stacked of the same parts.
struct BarChart {
  struct Bar {
    std::string label;
    std::vector<double> parts;
    std::string text;
    bool flagged = false;
  };

  Strings part_names;
  std::vector<Bar> bars;
};

/// Its members are shown in this order. Only HTML has bars and plots.
struct Section {
  enum class Fold { kNone, kOpen, kClosed };

  std::string title;
  /// A section that folds holds detail, which the other formats leave out.
  Fold fold = Fold::kNone;
  std::string gist;  ///< Shown beside the title of one that folds.
  bool flagged = false;
  Strings paragraphs;
  Strings lines;  ///< Shown in a fixed width, as they are.
  std::vector<analysis::Finding> findings;
  BarChart chart;
  std::vector<Plot> plots;
  Grid grid;
  Strings notes;
  std::vector<Section> parts;

  bool has_text() const;
  bool empty() const { return !has_text() && plots.empty() && parts.empty(); }
};

struct KeyFigure {
  std::string label;
  std::string value;
  std::string note;
};

struct Document {
  std::string title;
  std::string subtitle;
  Strings caveats;
  std::vector<KeyFigure> figures;
  std::vector<Section> sections;
};

std::string to_text(const Document& document);
std::string to_markdown(const Document& document);
/// One file that needs no other, and no script.
std::string to_html(const Document& document);

}  // namespace mlbench::report
