#pragma once

#include <vector>

namespace mlbench {

using Values = std::vector<double>;

/// For normal data, the standard deviation over the median absolute deviation.
inline constexpr double kDeviationsPerMad = 1.4826;

// All of these need at least one value.

double mean_of(const Values& values);
double median_of(Values values);

/// Of a sample, which needs two.
double variance_of(const Values& values);
double population_variance_of(const Values& values);

/// Interpolates between neighbours, as NumPy does.
double percentile_of(Values values, double percent);

/// The value that Student's t stays below with a probability of at least a half.
double student_quantile(double probability, int degrees_of_freedom);

}  // namespace mlbench
