// The context stage: what is around each point, from one sweep over all tracks in time order.
//
// It uses only strictly earlier points of other tracks. So the answer does not depend on the order
// of a frame's rows, nor on how frames are cut into calls, and detectors can stay per-track.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "context/linker.hpp"

namespace offpath {

// What the stage says of a point.
struct Surroundings {
  uint32_t in_view = 0;  // other tracks that began before it, and have not ended or timed out
  uint32_t object = 0;   // this and the stays are as in offpath_context
  float stays[OFFPATH_STAYS] = {};
};

class ContextStage {
 public:
  // One track's place in the stage. It must not move while the track is in view.
  class Presence {
    friend ContextStage;
    bool in_view = false;
    double since = 0, seen = 0;
    Presence *older = nullptr, *newer = nullptr;
    Linker::Handle trace;
  };

  // With no `linking`, nothing is said of objects and their stays.
  ContextStage(const CoordinateFrame& frame, const std::optional<Linking>& linking);

  // A point that is older than the latest counts as at the latest time, unless the clock has jumped
  // back by more than the timeout.
  Surroundings observe(Presence& track, double t, Position position, double timeout);
  void leave(Presence& track);

 private:
  void unlink(Presence& track);

  const CoordinateFrame& frame_;
  std::optional<Linker> linker_;
  double now_ = -std::numeric_limits<double>::infinity();
  uint32_t earlier_ = 0, newcomers_ = 0;  // the tracks in view, by whether they began before now
  Presence *oldest_ = nullptr, *newest_ = nullptr;
};

}  // namespace offpath
