// Running measures of how a track moves, for the `pace`, `dwell` and `directness` detectors.
//
// Each takes a tick and returns a number without a unit, from 0 up, which a rarity map then judges
// against the place. `explain` words it, given the most that is usual there. All zeros is the state
// at a track's first point. Every sum fades, so no measure grows merely because a track lasts.
// Findings are numbered as in the Python class of each detector.
#pragma once

#include <limits>
#include <utility>

#include "detectors/strides.hpp"

namespace offpath {

// The speed over the last two ticks, in usual speeds.
struct Speed {
  float dx, dy, dt;  // the previous step

  float advance(const Tick& tick, const Gait& gait) {
    const float speed = dt > 0 ? norm(dx + tick.dx, dy + tick.dy) / (dt + tick.dt) : 0;
    dx = tick.dx, dy = tick.dy, dt = tick.dt;
    return speed / gait.speed;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait) const {
    find(evidence, 0, value * gait.speed, usual * gait.speed);
  }
};

// Recent changes of velocity, each as a share of the speed at the time.
struct Jolt {
  static constexpr float kMemory = 0.15f;  // journeys
  static constexpr float kCrawl = 0.3f;    // of the usual speed: keeps jitter at rest from counting
  enum Finding : uint16_t { kSpedUp = 1, kSlowed, kSwerved, kReversed };

  Walker walker;
  float vx, vy;           // the previous velocity
  float before;           // the speed a few ticks ago
  float total, sideways;  // all changes, and the part of them that left the speed as it was
  bool reversed;

  float advance(const Tick& tick, const Gait& gait) {
    const bool was_occluded = walker.occluded;
    walker.advance(tick, gait);
    const float x = tick.dx / tick.dt, y = tick.dy / tick.dt;
    const float speed = norm(x, y), previous = norm(vx, vy);
    if (tick.index > 1 && !was_occluded && !walker.occluded) {
      const float kept = gait.kept_after(tick.dt, kMemory);
      const float scale = 1 / ((speed + previous) / 2 + kCrawl * gait.speed);
      const float change = norm(x - vx, y - vy);
      total = total * kept + change * scale;
      sideways = sideways * kept + (change - std::abs(speed - previous)) * scale;
      before = before * kept + previous * (1 - kept);
      reversed = x * walker.bearing_x + y * walker.bearing_y < 0 && speed > kCrawl * gait.speed;
    } else {
      before = speed, total = sideways = 0;
    }
    vx = x, vy = y;
    return total;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait&) const {
    const float speed = norm(vx, vy);
    if (reversed || walker.turned_back()) return find(evidence, kReversed, speed);
    if (sideways > total / 3) return find(evidence, kSwerved, speed, value / greater(usual, 0.1f));
    find(evidence, speed > before ? kSpedUp : kSlowed, before, speed);
  }
};

// How long the track has stayed within a stride and a half of where it is, in ticks.
struct Stay {
  struct Visit {
    float x, y, duration;  // where a stride began, and how long it took
  };
  Walker walker;
  Recent<Visit, 16> visits;
  float stay;
  float x, y;  // where it has spent that time

  static float radius(const Gait& gait) { return 1.5f * gait.stride; }

  float advance(const Tick& tick, const Gait& gait) {
    if (walker.advance(tick, gait)) {
      const Stride& s = walker.last;
      visits.push({tick.x - s.ux * s.length, tick.y - s.uy * s.length, s.duration});
    }
    if (walker.occluded) visits.size = 0;
    stay = walker.occluded ? 0 : lesser(stay + tick.dt, since_entering(tick, gait));
    const float fresh = tick.index > 1 ? lesser(2 * tick.dt / (stay + tick.dt), 1.0f) : 1;
    x += fresh * (tick.x - x), y += fresh * (tick.y - y);
    return stay;
  }

  // The time since it came within the radius of where it is, if it remembers that.
  float since_entering(const Tick& tick, const Gait& gait) const {
    float inside = walker.waited, near = norm(walker.dx, walker.dy);
    for (unsigned i = 0; i < visits.size; ++i) {
      const Visit& visit = visits.back(i);
      const float far = norm(visit.x - tick.x, visit.y - tick.y);
      if (far > radius(gait)) {
        // Interpolating the crossing keeps the measure from jumping by whole ticks.
        return inside + visit.duration * (radius(gait) - near) / (far - near);
      }
      inside += visit.duration, near = far;
    }
    return std::numeric_limits<float>::max();
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait) const {
    // A stay includes the walk in, so only a long one is called standing still.
    const bool still = walker.waited > value / 2 && value > 8 * radius(gait) / gait.speed;
    find(evidence, still ? 0 : 1, value, usual, radius(gait));
  }
};

// The place against which a measure is judged.
inline std::pair<float, float> place_of(const Stay& stay, const Tick&) { return {stay.x, stay.y}; }
std::pair<float, float> place_of(const auto&, const Tick& tick) { return {tick.x, tick.y}; }

// Distance travelled beyond distance gained, lately, in quarter strides.
struct Detour {
  static constexpr float kMemory = 0.2f;  // journeys
  Walker walker;
  float travelled, gained_x, gained_y;

  static float unit(const Gait& gait) { return gait.stride / 4; }

  float advance(const Tick& tick, const Gait& gait) {
    const float kept = gait.kept_after(tick.dt, kMemory);
    travelled *= kept, gained_x *= kept, gained_y *= kept;
    if (walker.advance(tick, gait)) {
      const Stride& stride = walker.last;
      travelled += stride.length;
      gained_x += stride.ux * stride.length, gained_y += stride.uy * stride.length;
    }
    return greater(travelled - norm(gained_x, gained_y), 0.0f) / unit(gait);
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait) const {
    find(evidence, walker.turned_back() ? 1 : 0, value * unit(gait), usual * unit(gait));
  }
};

// Recent turning to either side, in radians. Slow turns count for less: their
// angles are the least certain, and milling about is what `Stay` measures.
struct Sway {
  static constexpr float kMemory = 0.5f;  // journeys
  Walker walker;
  float turning;

  float advance(const Tick& tick, const Gait& gait) {
    turning *= gait.kept_after(tick.dt, kMemory);
    const Stride before = walker.last;
    if (walker.advance(tick, gait) && before.length > 0) {
      const Stride& now = walker.last;
      const float briskness = lesser(lesser(now.speed(), before.speed()) / gait.speed, 1.0f);
      turning += std::abs(before.ux * now.uy - before.uy * now.ux) * briskness;
    }
    return turning;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait&) const {
    find(evidence, walker.turned_back() ? 3 : 2, value, usual);
  }
};

}  // namespace offpath
