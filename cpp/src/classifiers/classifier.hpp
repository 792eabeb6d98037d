#pragma once

#include <memory>
#include <string_view>

#include "detectors/detector.hpp"

namespace offpath {

// Says which activity a track is, from its ticks so far. Like a detector, it is immutable, keeps
// what it knows of a track in that track's state, and allocates nothing while it runs.
class Classifier {
 public:
  virtual ~Classifier() = default;

  virtual size_t state_size() const = 0;
  virtual size_t classes() const = 0;

  virtual void start(const Batch&) const {}
  virtual void advance(const Batch& batch) const = 0;
  virtual void end(const Batch&) const {}

  // Writes classes() probabilities for each track and leaves its state as it was. It is called
  // only when a label is wanted, at any time after start, so costly work belongs here.
  virtual void probabilities(const Batch& batch, float* out) const = 0;
};

// The built-in classifier of that name, from what its Python half learned; null if there is none.
std::unique_ptr<Classifier> make_classifier(std::string_view name, const Part& learned);

}  // namespace offpath
