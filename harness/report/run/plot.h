#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/statistics.h"
#include "harness/analysis/trace.h"

namespace mlbench::report {

struct Plot {
  enum class Size { kFull, kHalf, kThird };

  struct Line {
    std::string label;  ///< Lines with the same label share an entry of the legend.
    analysis::Curve curve;
    size_t colour = 0;
    bool flagged = false;  ///< It is drawn heavier, and on top.
  };

  /// A stretch of the x axis, such as a trial.
  struct Shade {
    analysis::Range range;
    std::string label;
    bool flagged = false;
  };

  /// A level to read the lines against, such as a target.
  struct Level {
    double value = 0;
    std::string label;
  };

  std::string title;
  std::string unit;
  Size size = Size::kHalf;
  std::string time_origin;  ///< x is in seconds since this.
  std::vector<Line> lines;
  analysis::Envelope band;
  std::string band_label;
  std::vector<Shade> shades;
  std::optional<Level> level;
  bool dots = false;
  bool legend = true;
  /// The axes cover at least these, and all that is drawn.
  std::optional<double> seconds;
  std::optional<analysis::Range> y_range;

  bool empty() const { return lines.empty() && band.middle.empty(); }
};

/// A `<figure>` with inline SVG. Its curves stretch with the page while its text keeps its size.
std::string to_svg_figure(const Plot& plot);

}  // namespace mlbench::report
