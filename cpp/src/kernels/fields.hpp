// Kernels for switching vector fields: a hidden Markov model whose states are motion fields.
//
// A step of dt ticks from x, under field k, is normal with mean dt * velocity_k(x) and variance
// dt * variance_k. Before each step the field may switch, by the matrix at x.
//
// The kernels turn their data twice. Interpolation has one track's parameters in the lanes, so it
// reads whole rows of the table and needs no gather. The recursion then has one track in each lane,
// so that no lane idles however few classes or fields there are, and no sum crosses lanes.
#pragma once

#include "grid.hpp"
#include "offpath/plugin.h"
#include "simd/dispatch.hpp"

namespace offpath {

inline constexpr int kMaxFields = 6;
inline constexpr int kBlock = 16;  // the columns in a block of the table, and the runs in `Runs`

constexpr int columns_for(int fields) { return (fields * (fields + 1) + 3) / 4 * 4; }
constexpr int blocks_for(int columns) { return (columns + kBlock - 1) / kBlock; }

inline constexpr int kPanel = 8;  // the most blocks that are interpolated together

// One class. Its m (m + 1) columns in the table are each field's x and y, then the switching matrix
// by rows, without its diagonal. Classes are packed into panels of whole blocks.
struct FieldClass {
  int fields;
  int block, blocks;  // its panel, if it is the first class there; otherwise `blocks` is 0
  int column;         // where its columns start in the panel
  int state;          // where its part of a live track's state starts, in floats
  float initial[kMaxFields];
  float precision[kMaxFields];  // -log2(e) / (2 variance)
  float spread[kMaxFields];     // log2(2 pi variance)
};

struct FieldTable {
  Grid grid;
  const float* values;  // shape (blocks, nodes, 4, 4): a block's columns as a square, transposed
  const FieldClass* classes;
  int count;
};

// Whole tracks laid end to end, in kBlock runs of about equal length. A tick with dt = 0 starts a
// track. Run r has the ticks from bounds[r] to bounds[r + 1], and its first track is tracks[r].
struct Runs {
  const offpath_tick* ticks;
  size_t bounds[kBlock + 1];
  size_t tracks[kBlock];
  size_t shortest, longest;
};

// What the E step sums at each corner of each cell, for m fields; every term is weighted by that
// corner's share of the step and, but for `switches`, by the field's posterior.
struct SumColumns {
  int m;
  constexpr int residual() const { return 0; }      // (m, 2): step - dt * velocity
  constexpr int gram() const { return 2 * m; }      // (m, 4): dt * each corner's share
  constexpr int switches() const { return 6 * m; }  // (m, m): pair posterior / the matrix's entry
  constexpr int used() const { return m * (6 + m); }
  constexpr int width() const { return blocks_for(used()) * kBlock; }
};

// What the E step sums over the whole scene. Each field's terms are weighted by its posterior.
struct FieldTotals {
  double log_likelihood;
  double squares[kMaxFields];  // squared residual / dt
  double steps[kMaxFields];    // how much of an observation the step is
  double initial[kMaxFields];  // 1 at a track's first point
};

// Writes each track's log-likelihood under each class to out[track * table.count + class].
OFFPATH_KERNEL(void, field_likelihoods, const FieldTable& table, const Runs& runs, double* out)

// Forward-backward for a table of one class. Adds to `sums`, of shape (nodes, 4, width), where a
// cell goes by its first node, and writes `posteriors`, of shape (ticks, m); either may be null.
// `scratch` is aligned to 64 bytes and holds kBlock * m floats times (runs.longest + 1).
OFFPATH_KERNEL(FieldTotals, field_expectations, const FieldTable& table, const Runs& runs,
               float* scratch, float* sums, float* posteriors)

// One tick of each live track. A class's state is an exponent, then one weight for each field,
// padded to a multiple of four floats. Up to a factor that all classes share, its likelihood is
// 2^exponent times the sum of the weights. The state's first four floats are the kernel's own.
OFFPATH_KERNEL(void, field_advance, const FieldTable& table, const offpath_batch& batch)

}  // namespace offpath
