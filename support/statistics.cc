#include "support/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace mlbench {
namespace {

double squares_about_mean(const Values& values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares;
}

/// P(|T| < t), where t is sqrt(degrees) tan(angle): a finite series for whole degrees of freedom.
double student_within(double angle, int degrees) {
  const bool odd = degrees % 2 == 1;
  double term = odd ? std::cos(angle) : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= std::cos(angle) * std::cos(angle) * (power + 1) / (power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double median_of(Values values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

double variance_of(const Values& values) {
  return squares_about_mean(values) / (values.size() - 1);
}

double population_variance_of(const Values& values) {
  return squares_about_mean(values) / values.size();
}

double percentile_of(Values values, double percent) {
  std::sort(values.begin(), values.end());
  const double place = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  const size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], place - static_cast<double>(below));
}

double student_quantile(double probability, int degrees_of_freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    (student_within(middle, degrees_of_freedom) > 2 * probability - 1 ? high : low) = middle;
  }
  return std::sqrt(degrees_of_freedom) * std::tan(low);
}

}  // namespace mlbench
