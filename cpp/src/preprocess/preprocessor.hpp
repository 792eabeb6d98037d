#pragma once

#include "detectors/detector.hpp"

namespace offpath {

enum class Fate : int32_t {
  kDrop,
  kKeep,
  kRestart,  // keep it, and forget the track's earlier points: they were the faulty ones
  kHold,     // put it aside, where it is lost unless the next point recalls it
  kRecall,   // keep the point put aside after all, and then present this one again
  kSplit,    // the id has passed to another object: end the piece, and start one with this point
};

struct Cleaned {
  float x, y;
  Fate fate;
  uint32_t artefacts = 0;  // how many points this one has shown to be the tracker's faults
  double time = 0;  // in ticks since the piece began, restarts or not; to move it retimes the point
};

// Cleans a track's points before they become ticks. Each arrives as a Tick whose step and dt run
// from the last point that was kept, and whose index counts the points kept. `out` arrives holding
// the point unchanged. A track's first point is always kept.
class Preprocessor {
 public:
  virtual ~Preprocessor() = default;
  virtual size_t state_size() const = 0;
  virtual void apply(const Batch& batch, Cleaned* out) const = 0;
};

// The built-in preprocessor of that name; null if there is none.
std::unique_ptr<Preprocessor> make_preprocessor(std::string_view name, const Part& learned);

}  // namespace offpath
