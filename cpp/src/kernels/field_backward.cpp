// Forward-backward. Only the forward weights are stored: interpolating again on the way back costs
// less than the memory would. Steps reach the sums in the order of time and then of run, whatever
// the width of the vectors, so the sums have the same bits on every instruction set.
#include "kernels/field_step.hpp"

namespace offpath::OFFPATH_ISA {
namespace {

constexpr int kGroups = kBlock / kLanes;

// Stores the weights before each tick in `history`, of shape (ticks, kGroups, M).
template <int M>
double forward_pass(const FieldTable& table, const Runs& runs, Floats* history) {
  const FieldClass& model = table.classes[0];
  double log_likelihood = 0;
  Steps steps;
  Floats columns[kMaxColumns];
  for (int group = 0; group < kGroups; ++group) {
    Floats weights[M];
    OFFPATH_UNROLLED(k, M) weights[k] = splat(model.initial[k]);
    double bits[kLanes] = {};
    Ints moved{};
    for (size_t t = 0; t <= runs.longest; ++t) {
      read_steps(table.grid, runs, group * kLanes, t, steps);
      Floats total{};
      OFFPATH_UNROLLED(k, M) total += history[(t * kGroups + group) * M + k] = weights[k];
      Floats gained = forward<M>(model, steps, columns_of(table, model, steps, columns), weights);
      gained = steps.first ? Floats{} : gained;
      const Ints ended = steps.first & moved;
      if (set_lanes(ended)) gained = ended ? exact_log(total) * (1 / kLn2) : gained;
      moved = ~steps.first;
      for (int lane = 0; lane < kLanes; ++lane) bits[lane] += gained[lane];
    }
    for (double sum : bits) log_likelihood += sum * 0.6931471805599453;
  }
  return log_likelihood;
}

// Moves `later`, the likelihood of what follows under each field, back over one step. Gives the
// fields' posteriors at this tick, and the terms of the sums.
template <int M>
OFFPATH_INLINE void backward(const FieldClass& model, const Steps& steps, const Floats* columns,
                             const Floats* before, Ints real, Floats* later, Floats* posterior,
                             Floats* terms) {
  constexpr SumColumns at{M};
  const Local<M> local = evaluate<M>(model, steps, columns);
  Floats ahead[M], back[M] = {}, total{}, opening{};
  OFFPATH_UNROLLED(j, M) {
    ahead[j] = local.densities[j] * later[j];
    opening += model.initial[j] * later[j];
  }
  OFFPATH_UNROLLED(i, M) {
    OFFPATH_UNROLLED(j, M) back[i] += local.matrix[i][j] * ahead[j];
    total += before[i] * back[i];
  }
  const Floats scale = 1.0f / (steps.first ? opening : total);
  OFFPATH_UNROLLED(j, M) {
    const Floats share = steps.first ? Floats{} : ahead[j] * scale;
    Floats active{};
    OFFPATH_UNROLLED(i, M) {
      const Floats ratio = terms[at.switches() + i * M + j] = before[i] * share;
      active += ratio * local.matrix[i][j];
    }
    const Floats starting = steps.first & real ? model.initial[j] * later[j] * scale : Floats{};
    terms[at.residual() + 2 * j] = active * local.rx[j];
    terms[at.residual() + 2 * j + 1] = active * local.ry[j];
    OFFPATH_UNROLLED(corner, 4) {
      terms[at.gram() + 4 * j + corner] = active * steps.dt * steps.cell.weights[corner];
    }
    terms[at.squares() + j] = active * local.squares[j];
    terms[at.steps() + j] = active * steps.observed;
    terms[at.initial() + j] = starting;
    posterior[j] = active + starting;
  }
  OFFPATH_UNROLLED(i, M) later[i] = steps.first ? splat(1.0f) : back[i] * scale;
}

// Adds each track's terms to the four corners of its cell.
OFFPATH_INLINE void add_terms(const Cell<Floats>& cell, const Floats* terms, int used, int width,
                              float* sums) {
  for (int column = 0; column < used; column += kLanes) {
    Floats v[kLanes];
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) v[i] = terms[column + i];
    transpose(v);
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) {
      float* at = sums + size_t(unsigned(cell.node[lane])) * 4 * width + column;
      OFFPATH_UNROLLED(corner, 4) {
        store(at + corner * width,
              load(at + corner * width) + v[lane] * cell.weights[corner][lane]);
      }
    }
  }
}

template <int M>
void backward_pass(const FieldTable& table, const Runs& runs, const Floats* history, float* sums,
                   float* posteriors) {
  constexpr SumColumns at{M};
  const FieldClass& model = table.classes[0];
  Steps steps;
  Floats columns[kMaxColumns], terms[at.width()] = {}, later[kGroups][M], posterior[M];
  Ints lengths[kGroups];
  for (int run = 0; run < kBlock; ++run) {
    lengths[run / kLanes][run % kLanes] = int32_t(runs.bounds[run + 1] - runs.bounds[run]);
    OFFPATH_UNROLLED(k, M) later[run / kLanes][k] = splat(1.0f);
  }
  for (size_t t = runs.longest; t-- > 0;) {
    for (int group = 0; group < kGroups; ++group) {
      read_steps(table.grid, runs, group * kLanes, t, steps);
      const Ints real = lengths[group] > int32_t(t);
      backward<M>(model, steps, columns_of(table, model, steps, columns),
                  history + (t * kGroups + group) * M, real, later[group], posterior, terms);
      if (sums) add_terms(steps.cell, terms, at.switches() + M * M, at.width(), sums);
      for (unsigned rest = posteriors ? set_lanes(real) : 0; rest; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        float* out = posteriors + (runs.bounds[group * kLanes + lane] + t) * M;
        OFFPATH_UNROLLED(k, M) out[k] = posterior[k][lane];
      }
    }
  }
}

}  // namespace

double field_expectations(const FieldTable& table, const Runs& runs, float* scratch, float* sums,
                          float* posteriors) {
  double log_likelihood = 0;
  with_order(table.classes[0].fields, [&]<int M>() {
    Floats* history = reinterpret_cast<Floats*>(scratch);
    log_likelihood = forward_pass<M>(table, runs, history);
    backward_pass<M>(table, runs, history, sums, posteriors);
  });
  return log_likelihood;
}

}  // namespace offpath::OFFPATH_ISA
