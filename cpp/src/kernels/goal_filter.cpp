// Weights are rounded to integers, whose sums are exact in any order: that is what lets every
// vector width draw the same cloud. Resampling is systematic and has no branch that depends on a
// weight. Each particle marks where its copies begin, a running maximum spreads the marks, and
// since the ancestors then rise, a vector's worth of them lie close together in memory.
#include "kernels/goal_filter.hpp"

#include "simd/across.hpp"

namespace offpath::OFFPATH_ISA {
namespace {

constexpr float kTiny = 1e-20f;

// Moves every particle towards its goal, into `moved`. Those that would pass it are listed in
// `arrivals`, and `spare` gets how far they have left to go.
int travel(const FilterStep& step, const float* cloud, float* moved, float* spare,
           int32_t* arrivals) {
  const int n = step.particles;
  const float *draws = step.speed_draws, scale = step.speed_scale, offset = step.speed_offset;
  int arrived = 0;
  for (int i = 0; i < n; i += kLanes) {
    Floats p[kParticleFields];
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) p[field] = load(cloud + field * n + i);
    const Floats speed =
        greater(p[kSpeedMean] + p[kSpeedSd] * load(draws + i), Floats{}) * scale + offset;
    const Floats dx = p[kGoalX] - p[kX], dy = p[kGoalY] - p[kY];
    const Floats distance = root(dx * dx + dy * dy + kTiny), share = speed / distance;
    p[kX] += share * dx;
    p[kY] += share * dy;
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) store(moved + field * n + i, p[field]);
    store(spare + i, speed - distance);
    unsigned lanes = set_lanes(speed >= distance);
#if defined(__AVX512F__)
    store(arrivals + arrived,
          Ints(_mm512_maskz_compress_epi32(lanes, __m512i(lane_numbers() + i))));
    arrived += __builtin_popcount(lanes);
#else
    for (; lanes; lanes &= lanes - 1) arrivals[arrived++] = i + __builtin_ctz(lanes);
#endif
  }
  return arrived;
}

// A particle that reached its goal draws the next, and spends the rest of its step on that.
void turn(const FilterStep& step, int i, float spare, float* moved) {
  const int n = step.particles;
  const float x = moved[kGoalX * n + i], y = moved[kGoalY * n + i];
  int32_t state;
  __builtin_memcpy(&state, moved + kState * n + i, 4);
  head_for(step, next_state(step, state, i), i, moved);
  const float dx = moved[kGoalX * n + i] - x, dy = moved[kGoalY * n + i] - y;
  const float share = lesser(spare / __builtin_sqrtf(dx * dx + dy * dy + kTiny), 1.0f);
  moved[kX * n + i] = x + share * dx;
  moved[kY * n + i] = y + share * dy;
}

// Adds process noise, and finds each particle's squared distance to the observation and the least.
float jostle(const FilterStep step, float* moved, float* distances) {
  float *xs = moved + kX * step.particles, *ys = moved + kY * step.particles;
  const Floats far = splat(1e30f);
  Floats least = far;
  for (int i = 0; i < step.particles; i += kLanes) {
    const Floats u = load(step.x_draws + i), v = load(step.y_draws + i);
    const Floats x = load(xs + i) + step.process.xx * u;
    const Floats y = load(ys + i) + (step.process.yx * u + step.process.yy * v);
    store(xs + i, x);
    store(ys + i, y);
    const Floats a = step.whitening.xx * (x - step.x);
    const Floats b = step.whitening.yx * (x - step.x) + step.whitening.yy * (y - step.y);
    const Floats distance = lesser(a * a + b * b, far);  // also takes the place of a NaN
    store(distances + i, distance);
    least = lesser(distance, least);
  }
  float nearest = least[0];
  for (int lane = 1; lane < kLanes; ++lane) nearest = lesser(least[lane], nearest);
  return nearest;
}

// Turns the distances, in place, into where each particle's copies end.
void allot(const FilterStep& step, float nearest, float* distances) {
  const int n = step.particles;
  const float unit = float((1 << 30) / n);
  Ints total = {};
  for (int i = 0; i < n; i += kLanes) {
    const Ints weights = truncate(exact_exp(0.5f * (nearest - load(distances + i))) * unit);
    const Ints sums = scan(weights, [](Ints a, Ints b) { return a + b; });
    store(distances + i, to_floats(sums + total));
    total += spread_last(sums);
  }
  const float copies = float(n) / float(total[0]), draw = step.resampling_draw;
  for (int i = 0; i < n; i += kLanes) {
    store(distances + i, Floats(lesser(truncate(load(distances + i) * copies + draw), Ints{} + n)));
  }
}

void resample(int n, const float* ends, const float* moved, int32_t* marks, float* cloud) {
  for (int i = 0; i < n; i += kLanes) store(marks + i, Ints{});
  // Of the particles whose copies begin at one place, only the last has any, and it writes last.
#pragma GCC unroll 8
  for (int i = 1; i < n; ++i) {
    int32_t begin;
    __builtin_memcpy(&begin, ends + i - 1, 4);
    marks[begin] = i;
  }
  Ints before = {};
  for (int i = 0; i < n; i += kLanes) {
    const Ints local = scan(load(marks + i), [](Ints a, Ints b) { return greater(a, b); });
    store(marks + i, greater(local, before));
    before = greater(before, spread_last(local));
  }
  for (int i = 0; i < n; i += kLanes) {
#if defined(__AVX2__)
    const Ints ancestors = load(marks + i);
    Floats p[kParticleFields] = {};
    for (unsigned wanted = 1; wanted;) {  // one window as a rule
      const int first = marks[i + __builtin_ctz(wanted)];
      const Ints index = ancestors - first;
#pragma GCC unroll 8
      for (int field = 0; field < kParticleFields; ++field) {
        p[field] = index >= 0 ? pick(moved + field * n + first, index) : p[field];
      }
      wanted = set_lanes(index >= 2 * kLanes);
    }
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) store(cloud + field * n + i, p[field]);
#else
    const int a = marks[i], b = marks[i + 1], c = marks[i + 2], d = marks[i + 3];
    for (int field = 0; field < kParticleFields; ++field) {
      const float* from = moved + field * n;
      store(cloud + field * n + i, Floats{from[a], from[b], from[c], from[d]});
    }
#endif
  }
}

}  // namespace

float filter_step(const FilterStep& step, float* cloud, float* scratch) {
  const int n = step.particles;
  float *moved = scratch, *work = scratch + kParticleFields * n;
  int32_t* indices = reinterpret_cast<int32_t*>(work + n + kParticleMultiple);
  const int arrived = travel(step, cloud, moved, work, indices);
  for (int k = 0; k < arrived; ++k) turn(step, indices[k], work[indices[k]], moved);
  const float nearest = jostle(step, moved, work);
  allot(step, nearest, work);
  resample(n, work, moved, indices, cloud);
  return nearest;
}

}  // namespace offpath::OFFPATH_ISA
