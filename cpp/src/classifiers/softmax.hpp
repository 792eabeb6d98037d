#pragma once

#include <span>

#include "simd/math.hpp"

namespace offpath {

// Turns log-probabilities, known up to a constant, into probabilities. A NaN counts as impossible.
inline void softmax(std::span<float> values) {
  float most = -1e30f, total = 0;
  for (float value : values) most = greater(value, most);
  for (float& value : values) value = exact_exp(value - most);
  for (float value : values) total += value;
  for (float& value : values) value /= total;
}

}  // namespace offpath
