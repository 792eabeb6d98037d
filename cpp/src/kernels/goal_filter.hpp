// One step of the goal-based particle filter: move, weigh, resample.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace offpath {

// A cloud is kParticleFields arrays, each with a value for every particle. The state is an
// int32, and the pace is what pack_pace gives.
enum ParticleField { kX, kY, kGoalX, kGoalY, kPace, kState, kParticleFields };
inline constexpr int kParticleMultiple = 16;  // the widest vector

// A state of the transition table: a path segment, with what is remembered of those before it.
struct Segment {
  float goal_x, goal_y;
  float xx, yx, yy;  // the lower Cholesky factor of the goal region's covariance
  uint32_t pace;
  int32_t first_turning;  // its choices of next state
};

// The upper halves of two floats. Resampling is bound by the words that it moves, and a speed known
// to 0.4% is known well enough.
constexpr uint32_t pack_pace(float mean, float sd) {
  return (__builtin_bit_cast(uint32_t, mean) & 0xFFFF0000) | __builtin_bit_cast(uint32_t, sd) >> 16;
}

struct Turning {
  float below;  // taken if a uniform draw is under this; over 1 for a segment's last choice
  int32_t state;
};

struct Lower {  // a lower triangular 2x2 matrix
  float xx, yx, yy;
};

struct FilterStep {
  int particles;
  const Segment* segments;
  const Turning* turnings;
  // A standard normal or uniform draw for each particle.
  const float *speed_draws, *x_draws, *y_draws, *goal_x_draws, *goal_y_draws, *turning_draws;
  float resampling_draw;
  float dt;         // in ticks
  Lower process;    // colours white noise into process noise
  Lower whitening;  // turns measurement noise into white noise
  float x, y;       // the observation
};

constexpr int filter_scratch_floats(int particles) {
  return (kParticleFields + 2) * particles + 64;
}

// Puts particle i in a state, with a goal drawn from that state's region.
[[gnu::always_inline]] static inline void head_for(const FilterStep& step, int32_t state, int i,
                                                   float* cloud) {
  const Segment& segment = step.segments[state];
  const int n = step.particles;
  const float u = step.goal_x_draws[i], v = step.goal_y_draws[i];
  cloud[kGoalX * n + i] = segment.goal_x + segment.xx * u;
  cloud[kGoalY * n + i] = segment.goal_y + (segment.yx * u + segment.yy * v);
  __builtin_memcpy(cloud + kPace * n + i, &segment.pace, 4);
  __builtin_memcpy(cloud + kState * n + i, &state, 4);
}

[[gnu::always_inline]] static inline int32_t next_state(const FilterStep& step, int32_t state,
                                                        int i) {
  const Turning* turning = step.turnings + step.segments[state].first_turning;
  while (turning->below <= step.turning_draws[i]) ++turning;
  return turning->state;
}

// Returns the least squared Mahalanobis distance from the observation to a particle, which gives
// the greatest weight.
OFFPATH_KERNEL(float, filter_step, const FilterStep& step, float* cloud, float* scratch)

}  // namespace offpath
