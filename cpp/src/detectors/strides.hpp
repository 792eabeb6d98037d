// A track as a chain of strides: straight lines of at least a fixed length.
//
// The heading of a single tick is mostly the tracker's jitter when a target is slow. A stride ends
// only once the target has really gone somewhere, so its heading can be trusted at any speed, and
// standing still makes no strides at all.
#pragma once

#include <cmath>

#include "detectors/detector.hpp"
#include "simd/math.hpp"

namespace offpath {

// How long a fading sum lasts, in journeys.
inline float read_memory(const Part& part, std::string_view key) {
  return part.single(key, 1e-3, 1e3);
}

// The scales of motion in a scene; see offpath/detectors/gait.py.
struct Gait {
  float journey;  // how far a usual track reaches, in scene units
  float speed;    // how far it goes in a tick
  float stride;   // the least length of a stride
  float long_gap, long_way;
  float reversal, bearing_memory;

  static Gait read(const Part& learned) {
    const Part gait = learned.child("gait");
    return {.journey = gait.single("journey", 1e-15, 1e9),
            .speed = gait.single("speed", 1e-15, 1e9),
            .stride = gait.single("stride", 1e-15, 1e9),
            .long_gap = gait.single("long_gap", 1, 1e6),
            .long_way = gait.single("long_way", 0, 1e3),
            .reversal = gait.single("reversal", -1, 1),
            .bearing_memory = read_memory(gait, "bearing_memory")};
  }

  // What is left of a memory that lasts `journeys`, after going this far or waiting this long.
  float kept_over(float distance, float journeys) const {
    return exact_exp(-distance / (journey * journeys));
  }
  float kept_after(float ticks, float journeys) const { return kept_over(ticks * speed, journeys); }
};

struct Stride {
  float x, y;    // its middle
  float ux, uy;  // its heading, a unit vector
  float length, duration;

  float speed() const { return length / duration; }
};

// Notices when the tracker lost a target for a good part of its way. Ticks then lie on a straight
// line that the target may never have taken. A camera that is always slow is not an occlusion.
struct Sight {
  float gap;     // of the previous tick
  float unseen;  // ticks left of an occlusion

  bool occluded(const Tick& tick, const Gait& gait) {
    if (unseen <= 0 || tick.gap != gap) {
      const bool lost = tick.index > 1 && tick.gap > gait.long_gap * greater(gap, 1.0f) &&
                        norm(tick.dx, tick.dy) * tick.gap > gait.long_way * gait.journey * tick.dt;
      unseen = lost ? tick.gap : 0;
    }
    gap = tick.gap;
    const bool hidden = unseen > 0;
    unseen -= tick.dt;
    return hidden;
  }
};

// Cuts one track into strides. All zeros is the state at its first point.
struct Walker {
  Stride last;  // its length is 0 until there has been one, and again after an occlusion
  Sight sight;
  bool occluded;
  float dx, dy, waited;        // since the last stride ended
  float bearing_x, bearing_y;  // the displacement over about the last `bearing_memory`
  float since_turn;            // how far it has gone since it turned back; 0 if it has not lately

  // Whether this tick completed a stride, which is then `last`.
  bool advance(const Tick& tick, const Gait& gait) {
    occluded = sight.occluded(tick, gait);
    if (occluded) {
      last.length = dx = dy = waited = 0;
      return false;
    }
    dx += tick.dx, dy += tick.dy, waited += tick.dt;
    const float length = norm(dx, dy);
    if (length <= gait.stride || waited <= 0) return false;
    last = {tick.x - dx / 2, tick.y - dy / 2, dx / length, dy / length, length, waited};

    const float reach = norm(bearing_x, bearing_y);
    const bool reversed =
        reach > gait.stride && last.ux * bearing_x + last.uy * bearing_y < gait.reversal * reach;
    if (reversed || since_turn > 0) since_turn += length;
    if (!reversed && since_turn > gait.journey) since_turn = 0;
    const float kept = gait.kept_over(length, gait.bearing_memory);
    bearing_x = bearing_x * kept + dx, bearing_y = bearing_y * kept + dy;
    dx = dy = waited = 0;
    return true;
  }

  bool turned_back() const { return since_turn > 0; }
};

// The newest N of a series.
template <class T, unsigned N>
struct Recent {
  T items[N];
  unsigned next, size;

  void push(const T& item) {
    items[next] = item;
    next = (next + 1) % N;
    size += size < N;
  }
  const T& back(unsigned steps) const { return items[(next + N - 1 - steps) % N]; }
};

inline void find(Evidence& evidence, uint16_t finding, float a = 0, float b = 0, float c = 0) {
  evidence.finding = finding;
  evidence.figures[0] = a, evidence.figures[1] = b, evidence.figures[2] = c;
}

// Words a slow stride by its speed or, as the finding after `slowed`, by its time if it all but
// stopped.
inline void find_slow(Evidence& evidence, uint16_t slowed, float speed, float usual,
                      float duration) {
  if (8 * speed >= usual) return find(evidence, slowed, speed, usual);
  find(evidence, slowed + 1, duration, duration * speed / usual);
}

}  // namespace offpath
