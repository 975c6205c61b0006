#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace mlbench::analysis {

/// A point of a curve. One whose `y` is NaN marks a gap.
struct Point {
  double x = 0;
  double y = 0;
};
using Curve = std::vector<Point>;

/// The least, median and greatest of several traces over time.
struct Envelope {
  Curve low;
  Curve middle;
  Curve high;
};

/// A series of any length in bounded memory. Time is cut into equal slices, and each keeps its
/// least and greatest reading, so that no spike or dip is lost however short it was.
class Trace {
 public:
  /// Readings that are more than `longest_pause` seconds apart are not joined.
  Trace(double seconds, size_t slices, double longest_pause);

  /// A reading from outside the trace's time is dropped.
  void add(double seconds, double value);

  /// The extremes of each of at most `slices` slices, in their order.
  Curve curve(size_t slices) const;

  /// Of traces with the same time and slices.
  static Envelope envelope(const std::vector<const Trace*>& traces);

 private:
  struct Slice {
    float low = 0;
    float high = 0;
    float mean = 0;
    uint32_t count : 31 = 0;
    uint32_t high_first : 1 = 0;
  };

  double time_of(size_t slice) const { return (slice + 0.5) * slice_seconds_; }
  /// With the short pauses between readings filled from the readings around them.
  std::vector<Slice> bridged() const;

  std::vector<Slice> slices_;
  double slice_seconds_;
  size_t longest_pause_;  ///< In slices.
};

/// The same thinning for a curve that is at hand, in order of x and without gaps.
Curve thin(const Curve& curve, size_t slices);

}  // namespace mlbench::analysis
