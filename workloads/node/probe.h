#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mlbench::node {

/// A short piece of work that is timed and checked over and over. One step is prepare(), run() and
/// count_wrong(), on any one thread at a time.
class Probe {
 public:
  virtual ~Probe() = default;

  /// Sees to it that what an earlier step left cannot pass for this one's result.
  virtual void prepare() = 0;
  /// Does the work and returns its rate, in FLOP or bytes a second.
  virtual double run() = 0;
  virtual int64_t count_wrong() = 0;
  /// Some or all of what count_wrong() looks at, in the device's memory.
  virtual std::span<std::byte> result() = 0;
};

struct Unit {
  const char* name;
  double size;
};

inline constexpr Unit kGigabytesPerSecond = {"GB/s", 1e9};
inline constexpr Unit kGigaflops = {"GFLOP/s", 1e9};
inline constexpr Unit kTeraflops = {"TFLOP/s", 1e12};

struct Test {
  std::string name;
  Unit unit;
  std::unique_ptr<Probe> probe;
};

/// A GPU, or this rank's CPUs.
struct Device {
  std::optional<int> gpu;   ///< Its index on the node.
  std::vector<Test> tests;  ///< The first makes the most heat.
};

/// What the steps of a probe gave.
struct Outcome {
  std::vector<double> rates;
  int64_t wrong = 0;
};

/// Is asked before each step whether to take it, with this caller's wish. It can keep ranks in
/// step.
using Agreement = std::function<bool(bool wanted)>;

/// Takes steps for `seconds`, and at least `least_steps`. Stops after the first that is wrong.
Outcome exercise(Probe& probe, double seconds, int least_steps, const Agreement& agree);

}  // namespace mlbench::node
