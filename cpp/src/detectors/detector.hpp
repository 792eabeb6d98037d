#pragma once

#include <memory>
#include <string_view>

#include "model/part.hpp"
#include "offpath/plugin.h"

namespace offpath {

using Tick = offpath_tick;
using Context = offpath_context;
using Evidence = offpath_evidence;
using Batch = offpath_batch;

// Gathers evidence against tracks, a tick at a time.
//
// A detector is immutable and shared between threads: whatever it remembers about a track lives in
// that track's state. It allocates nothing while it runs. It may report several channels of
// evidence, which are calibrated apart; those of track i start at out[i * channels()].
class Detector {
 public:
  virtual ~Detector() = default;

  virtual size_t state_size() const = 0;
  virtual size_t channels() const { return 1; }

  // A track's first point, each later tick, and its last point when it ends.
  virtual void start(const Batch&, Evidence*) const {}
  virtual void advance(const Batch& batch, Evidence* out) const = 0;
  virtual void end(const Batch&, Evidence*) const {}
};

// Calls visit(state, tick, i) for each track of a batch.
template <class State, class Visit>
void each_track(const Batch& batch, Visit&& visit) {
  for (size_t i = 0; i < batch.size; ++i) {
    visit(*static_cast<State*>(batch.states[i]), batch.ticks[i], i);
  }
}

// The built-in detector of that name, from what its Python half learned; null if there is none.
std::unique_ptr<Detector> make_detector(std::string_view name, const Part& learned);

}  // namespace offpath
