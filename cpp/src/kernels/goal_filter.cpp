// Weights are rounded to integers, whose sums are exact in any order: that is what lets every
// vector width draw the same cloud. Resampling is systematic and has no branch that depends on a
// weight. Each particle marks where its copies begin, a running maximum spreads the marks, and
// since the ancestors then rise, a vector's worth of them lie close together in memory.
//
// The work is cut into short loops on purpose: their iterations overlap in the processor, where one
// long chain of dependent steps would not.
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
  const float *draws = step.speed_draws, dt = step.dt;
  int arrived = 0;
  for (int i = 0; i < n; i += kLanes) {
    Floats p[kParticleFields];
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) p[field] = load(cloud + field * n + i);
    const Floats mean = Floats(Ints(p[kPace]) & ~0xFFFF), sd = Floats(Ints(p[kPace]) << 16);
    const Floats speed = at_least(mean + sd * load(draws + i), Floats{}) * dt;
    const Floats dx = p[kGoalX] - p[kX], dy = p[kGoalY] - p[kY];
    const Floats distance = root(dx * dx + dy * dy + kTiny), share = speed / distance;
    p[kX] += share * dx;
    p[kY] += share * dy;
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) store(moved + field * n + i, p[field]);
    store(spare + i, speed - distance);
    arrived += list_lanes(speed >= distance, i, arrivals + arrived);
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
  Ints least = Ints(splat(1e30f));  // floats that are not negative are in the order of their bits
  for (int i = 0; i < step.particles; i += kLanes) {
    const Floats u = load(step.x_draws + i), v = load(step.y_draws + i);
    const Floats x = load(xs + i) + step.process.xx * u;
    const Floats y = load(ys + i) + (step.process.yx * u + step.process.yy * v);
    store(xs + i, x);
    store(ys + i, y);
    const Floats a = step.whitening.xx * (x - step.x);
    const Floats b = step.whitening.yx * (x - step.x) + step.whitening.yy * (y - step.y);
    const Floats distance = at_most(a * a + b * b, splat(1e30f));  // also takes a NaN's place
    store(distances + i, distance);
    least = lesser(Ints(distance), least);
  }
  const Ints complement =
      spread_last(scan(INT32_MAX - least, [](Ints a, Ints b) { return greater(a, b); }));
  return __builtin_bit_cast(float, INT32_MAX - complement[0]);
}

// 2^(bits + power) rounded down, for powers up to 0. It is good to 4 parts in a million, about as
// fine as the integers that it gives, and half the work of exact_exp.
OFFPATH_INLINE Ints weight(Floats power, int bits) {
  power = at_least(power, splat(-32));
  const Floats rounded =
      power + 12582912.0f;  // adding 1.5 * 2^23 leaves the integer in the low bits
  const Floats f = power - (rounded - 12582912.0f), f2 = f * f;
  const float unit = float(1 << bits);
  const Floats fraction =
      (unit + f * (unit * 0.693124190f)) +
      f2 * (unit * 0.240240990f + f * (unit * 0.0559064247f) + f2 * (unit * 0.00958285304f));
  return truncate(Floats(Ints(fraction) + (Ints(rounded) << 23)));
}

// Turns the distances, in place, into where each particle's copies end, and clears the marks.
void allot(const FilterStep& step, float nearest, float* distances, int32_t* marks) {
  const int n = step.particles, bits = __builtin_clz(n - 1) - 2;  // so that the sum is under 2^31
  const auto add = [](Ints a, Ints b) { return a + b; };
  Ints total = {}, before = {};
  for (int i = 0; i < n; i += kLanes) {
    const Ints weights = weight(0.721347520f * (nearest - load(distances + i)), bits);
    store(marks + i, weights);
    total += weights;
  }
  const float copies = float(n) / float(scan(total, add)[kLanes - 1]), draw = step.resampling_draw;
  for (int i = 0; i < n; i += kLanes) {
    const Ints sums = scan(load(marks + i), add);
    const Ints ends = truncate(to_floats(sums + before) * copies + draw);
    store(distances + i, Floats(lesser(ends, Ints{} + n)));
    store(marks + i, Ints{});
    before += spread_last(sums);
  }
}

// Leaves each new particle's ancestor in `marks`.
void find_ancestors(int n, const float* ends, int32_t* marks) {
  // Of the particles whose copies begin at one place, only the last has any, and it writes last.
  for (int i = 0; i < n; i += kParticleMultiple) {
#pragma GCC unroll 8
    for (int k = i; k < i + kParticleMultiple; k += 2) {
      uint64_t pair;
      __builtin_memcpy(&pair, ends + k, 8);
      marks[uint32_t(pair)] = k + 1;
      marks[pair >> 32] = k + 2;
    }
  }
  Ints before = {};
  for (int i = 0; i < n; i += kLanes) {
    const Ints local = scan(load(marks + i), [](Ints a, Ints b) { return greater(a, b); });
    store(marks + i, lesser(greater(local, before), Ints{} + (n - 1)));
    before = greater(before, spread_last(local));
  }
}

void copy_ancestors(int n, const int32_t* ancestors, const float* moved, float* cloud) {
  for (int i = 0; i < n; i += kLanes) {
    Floats p[kParticleFields];
#if defined(__AVX2__)
    const int first = ancestors[i];
    Ints index = load(ancestors + i) - first;
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field)
      p[field] = pick(moved + field * n + first, index);
    while (const unsigned beyond = set_lanes(index >= 2 * kLanes)) {  // seldom
      const int next = ancestors[i + __builtin_ctz(beyond)];
      index = load(ancestors + i) - next;
#pragma GCC unroll 8
      for (int field = 0; field < kParticleFields; ++field) {
        p[field] = index >= 0 ? pick(moved + field * n + next, index) : p[field];
      }
    }
#else
    const int a = ancestors[i], b = ancestors[i + 1], c = ancestors[i + 2], d = ancestors[i + 3];
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) {
      const float* from = moved + field * n;
      p[field] = Floats{from[a], from[b], from[c], from[d]};
    }
#endif
#pragma GCC unroll 8
    for (int field = 0; field < kParticleFields; ++field) store(cloud + field * n + i, p[field]);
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
  allot(step, nearest, work, indices);
  find_ancestors(n, work, indices);
  copy_ancestors(n, indices, moved, cloud);
  return nearest;
}

}  // namespace offpath::OFFPATH_ISA
