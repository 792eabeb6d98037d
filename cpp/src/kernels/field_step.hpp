// One step of the forward recursion, for a vector of tracks. Shared by the field kernels.
//
// A likelihood is kept as weights times 2^exponent, where the exponent is a whole number. Rescaling
// by powers of two is exact and needs neither a division nor a logarithm, and nothing underflows.
#pragma once

#include "kernels/fields.hpp"
#include "simd/transpose.hpp"

#define OFFPATH_EACH_FIELD(k, m) _Pragma("GCC unroll 8") for (int k = 0; k < m; ++k)

namespace offpath::OFFPATH_ISA {

inline constexpr float kLn2 = 0.693147181f;
inline constexpr float kRound =
    12582912.0f;  // adding 1.5 * 2^23 leaves the integer in the low bits
inline constexpr int kMaxColumns = kPanel * kBlock;

struct Steps {
  Cell<Floats> cell;  // where the step starts
  Floats dx, dy, dt, per_dt, log2_dt;
  // The ticks that fill a gap between two points are one observation between them. Their squared
  // residuals already add up to the whole gap's, so only the normalising constant is shared out.
  Floats observed;
  bool even;   // whether every step is one tick and one observation, as nearly all are
  Ints first;  // the lanes where a track starts
};

OFFPATH_INLINE void read_steps(const Grid& grid, const offpath_tick* const* ticks, Steps& steps) {
  Floats place[4], time[4];
  gather_quads(ticks, 0, place);
  gather_quads(ticks, 4, time);
  steps.cell = locate(grid, place[0] - place[2], place[1] - place[3]);
  steps.dx = place[2], steps.dy = place[3], steps.dt = time[0];
  steps.first = steps.dt == 0.0f;
  const Floats dt = steps.first ? splat(1.0f) : steps.dt;
  steps.even = !set_lanes((dt != 1.0f) | (time[1] > 1.0f));
  if (steps.even) {
    steps.per_dt = dt, steps.log2_dt = Floats{}, steps.observed = steps.dt;
  } else {
    steps.per_dt = 1.0f / dt, steps.log2_dt = exact_log(dt) * (1.0f / kLn2);
    steps.observed = steps.dt / greater(time[1], dt);
  }
}

// The tick of a run at time t or, past its end, one that starts a track and so changes nothing.
OFFPATH_INLINE void read_steps(const Grid& grid, const Runs& runs, int first_run, size_t t,
                               Steps& steps) {
  static constexpr offpath_tick kIdle{};
  const offpath_tick* ticks[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    const size_t* bounds = runs.bounds + first_run + lane;
    ticks[lane] = bounds[0] + t < bounds[1] ? runs.ticks + bounds[0] + t : &kIdle;
  }
  read_steps(grid, ticks, steps);
}

// Interpolates kLanes columns, giving one vector of tracks for each. Inlined, the compiler would
// spread every weight over a vector on the stack, and reading those back doubles the loads.
[[gnu::noinline]] static void interpolate(const float* values, size_t row, const Cell<Floats>& cell,
                                          Floats* columns) {
  const auto* nodes = reinterpret_cast<const uint32_t*>(&cell.node);
  const auto* weights = reinterpret_cast<const float (*)[kLanes]>(cell.weights);
  Floats v[kLanes];
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane) {
    const float* at = values + size_t(nodes[lane]) * kBlock;
    v[lane] = (load(at) * weights[0][lane] + load(at + kBlock) * weights[1][lane]) +
              (load(at + row) * weights[2][lane] + load(at + row + kBlock) * weights[3][lane]);
  }
  transpose(v);
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) columns[i] = v[i];
}

// The columns of a class. The first class of a panel interpolates them for all.
OFFPATH_INLINE const Floats* columns_of(const FieldTable& table, const FieldClass& model,
                                        const Steps& steps, Floats* panel) {
  const size_t row = size_t(table.grid.side) * kBlock, size = row * table.grid.side;
  for (unsigned column = 0; column < unsigned(model.blocks) * kBlock; column += kLanes) {
    const float* values = table.values + (model.block + column / kBlock) * size + column % kBlock;
    interpolate(values, row, steps.cell, panel + column);
  }
  return panel + model.column;
}

// What a step needs of one class. The density under field k is densities[k] * 2^exponent.
template <int M>
struct Local {
  Floats matrix[M][M], rx[M], ry[M], squares[M], densities[M];
  Ints exponent;
};

template <int M>
OFFPATH_INLINE Local<M> evaluate(const FieldClass& model, const Steps& steps,
                                 const Floats* columns) {
  Local<M> at;
  Floats bits[M];
  if (steps.even) {  // the same bits as below, without the factors that are 1
    OFFPATH_EACH_FIELD(k, M) {
      at.rx[k] = steps.dx - columns[2 * k], at.ry[k] = steps.dy - columns[2 * k + 1];
      at.squares[k] = at.rx[k] * at.rx[k] + at.ry[k] * at.ry[k];
      bits[k] = at.squares[k] * model.precision[k] - model.spread[k];
    }
  } else {
    OFFPATH_EACH_FIELD(k, M) {
      at.rx[k] = steps.dx - steps.dt * columns[2 * k];
      at.ry[k] = steps.dy - steps.dt * columns[2 * k + 1];
      at.squares[k] = (at.rx[k] * at.rx[k] + at.ry[k] * at.ry[k]) * steps.per_dt;
      bits[k] =
          at.squares[k] * model.precision[k] - steps.observed * (steps.log2_dt + model.spread[k]);
    }
  }

  // 2^bits is a power of two, which stays an integer, times a factor near 1.
  Ints whole[M], most{};
  OFFPATH_EACH_FIELD(k, M) {
    const Floats bounded = greater(bits[k], splat(-4e6f));  // the most that kRound can round
    const Floats rounded = bounded + kRound;
    at.densities[k] = exact_exp2_fraction(bounded - (rounded - kRound));
    whole[k] = Ints(rounded);
    most = k ? greater(whole[k], most) : whole[k];
  }
  at.exponent = most - 0x4B400000;
  OFFPATH_EACH_FIELD(k, M) {  // the floor keeps clear of subnormal numbers, which are slow
    at.densities[k] = Floats(Ints(at.densities[k]) - (lesser(most - whole[k], Ints{} + 60) << 23));
  }

  const Floats* entry = columns + 2 * M;
  OFFPATH_EACH_FIELD(i, M) {
    Floats staying = splat(1.0f);
    OFFPATH_EACH_FIELD(j, M) {
      if (j != i) staying -= at.matrix[i][j] = *entry++;
    }
    at.matrix[i][i] = staying;
  }
  return at;
}

// Advances the weights of the fields, leaving their sum in [1, 2). Returns what that adds to the
// exponent. A track that starts here gets the initial weights, and its result means nothing.
template <int M>
OFFPATH_INLINE Floats forward(const FieldClass& model, const Steps& steps, const Floats* columns,
                              Floats* weights) {
  const Local<M> at = evaluate<M>(model, steps, columns);
  Floats next[M], total{};
  OFFPATH_EACH_FIELD(j, M) {
    Floats arriving = weights[0] * at.matrix[0][j];
    OFFPATH_EACH_FIELD(i, M - 1) arriving += weights[i + 1] * at.matrix[i + 1][j];
    next[j] = arriving * at.densities[j];
    total = j ? total + next[j] : next[j];
  }
  const Ints power = Ints(total) & 0x7F800000;
  const Floats scale = Floats(0x7F000000 - power);
  OFFPATH_EACH_FIELD(j, M) weights[j] = steps.first ? splat(model.initial[j]) : next[j] * scale;
  return to_floats(at.exponent + (power >> 23) - 127);
}

// Calls work.operator()<M>() with the number of fields as a constant, so that its loops unroll.
template <int M = 1, class Work>
OFFPATH_INLINE void with_order(int fields, Work&& work) {
  if (fields == M) return work.template operator()<M>();
  if constexpr (M < kMaxFields) with_order<M + 1>(fields, work);
}

}  // namespace offpath::OFFPATH_ISA
