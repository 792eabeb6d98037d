// The switching vector fields of several classes, packed for the kernels.
#pragma once

#include <span>
#include <vector>

#include "detectors/detector.hpp"
#include "kernels/fields.hpp"

namespace offpath {

inline constexpr int kMaxClasses = 512;  // so that a classifier's working memory fits on the stack

// One class with m fields, as offpath/classifiers/fields.py describes it.
struct FieldArrays {
  int fields;
  const float* velocity;   // (nodes, m, 2)
  const float* switching;  // (nodes, m, m)
  const float* variance;   // (m)
  const float* initial;    // (m)
};

// Where the E step adds what the M step needs. `gram` has the bands of each field's normal
// equations, in LAPACK's lower form, and `residual` their right-hand side about the current field.
struct FieldSums {
  double* gram;      // (side + 2, m, nodes)
  double* residual;  // (m, nodes, 2)
  double* switches;  // (nodes, m, m), still to be multiplied by each node's matrix
  double* squares;   // (m)
  double* steps;     // (m)
  double* initial;   // (m)
};

// Track i has the ticks from offsets[i] to offsets[i + 1]. Its first, and no other, has dt = 0.
struct TickedTracks {
  const Tick* ticks;
  std::span<const int64_t> offsets;
};

class FieldBank {
 public:
  FieldBank(const Grid& grid, std::span<const FieldArrays> classes);
  static FieldBank read(const Part& learned);

  size_t classes() const { return classes_.size(); }
  float least_end() const { return least_end_; }

  // Whole tracks, on up to `jobs` threads. `out` has the shape (tracks, classes).
  void log_likelihoods(const TickedTracks& tracks, size_t jobs, double* out) const;
  // For a bank of one class; returns the log-likelihood. Either output may be null.
  double expect(const TickedTracks& tracks, size_t jobs, const FieldSums* sums,
                float* posteriors) const;

  // Live tracks. `advance` takes a track's first point too.
  size_t state_size() const { return state_floats_ * sizeof(float); }
  void advance(const Batch& batch) const;
  void end(const Batch& batch) const;
  // Each class's log-likelihood less the greatest.
  void log_ratios(const void* state, float* out) const;

 private:
  struct alignas(64) Block {
    float values[kBlock];
  };

  FieldTable table() const;
  void add_cells(const float* cells, const FieldSums& sums) const;

  Grid grid_;
  std::vector<FieldClass> classes_;
  std::vector<Block> values_;
  int state_floats_ = 4;
  float least_end_ = 1;  // ticks; `end` leaves out a briefer last step
};

}  // namespace offpath
