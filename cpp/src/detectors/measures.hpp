// Running measures of how a track moves, for the `pace`, `dwell` and `directness` detectors.
//
// Each takes a tick and returns a number without a unit, from 0 up, which a rarity map then judges
// against the place. `explain` words it, given the most that is usual there. All zeros is the state
// at a track's first point. Every sum fades, so no measure grows merely because a track lasts.
// Findings are numbered as in the Python class of each detector, which also explains its `Tuning`.
#pragma once

#include <limits>
#include <utility>

#include "detectors/strides.hpp"

namespace offpath {

// The speed over the last two ticks, in usual speeds.
struct Speed {
  struct Tuning {
    explicit Tuning(const Part&) {}
  };

  float dx, dy, dt;  // the previous step

  float advance(const Tick& tick, const Gait& gait, const Tuning&) {
    const float speed = dt > 0 ? norm(dx + tick.dx, dy + tick.dy) / (dt + tick.dt) : 0;
    dx = tick.dx, dy = tick.dy, dt = tick.dt;
    return speed / gait.speed;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait,
               const Tuning&) const {
    find(evidence, 0, value * gait.speed, usual * gait.speed);
  }
};

// Recent changes of velocity, each as a share of the speed at the time.
struct Jolt {
  struct Tuning {
    explicit Tuning(const Part& part)
        : memory(read_memory(part, "jolt_memory")),
          crawl(part.single("crawl", 1e-3, 1e3)),
          swerve_ratio(part.single("swerve_ratio", 1, 1e3)) {}
    float memory, crawl, swerve_ratio;
  };
  enum Finding : uint16_t { kSpedUp = 1, kSlowed, kSwerved, kReversed };

  Walker walker;
  float vx, vy;           // the previous velocity
  float before;           // the speed a few ticks ago
  float total, sideways;  // all changes, and the part of them that left the speed as it was
  bool reversed;

  float advance(const Tick& tick, const Gait& gait, const Tuning& tuning) {
    const bool was_occluded = walker.occluded;
    walker.advance(tick, gait);
    const float x = tick.dx / tick.dt, y = tick.dy / tick.dt;
    const float speed = norm(x, y), previous = norm(vx, vy);
    if (tick.index > 1 && !was_occluded && !walker.occluded) {
      const float kept = gait.kept_after(tick.dt, tuning.memory);
      const float scale = 1 / ((speed + previous) / 2 + tuning.crawl * gait.speed);
      const float change = norm(x - vx, y - vy);
      total = total * kept + change * scale;
      sideways = sideways * kept + (change - std::abs(speed - previous)) * scale;
      before = before * kept + previous * (1 - kept);
      reversed =
          x * walker.bearing_x + y * walker.bearing_y < 0 && speed > tuning.crawl * gait.speed;
    } else {
      before = speed, total = sideways = 0;
    }
    vx = x, vy = y;
    return total;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait&,
               const Tuning& tuning) const {
    const float speed = norm(vx, vy);
    if (reversed || walker.turned_back()) return find(evidence, kReversed, speed);
    if (sideways > total / tuning.swerve_ratio)
      return find(evidence, kSwerved, speed, value / greater(usual, 0.1f));
    find(evidence, speed > before ? kSpedUp : kSlowed, before, speed);
  }
};

// How long the track has stayed within a radius of where it is, in ticks.
struct Stay {
  struct Tuning {
    explicit Tuning(const Part& part)
        : strides(part.single("stay_radius", 1, 1e3)), recency(part.single("recency", 1, 1e3)) {}
    float radius(const Gait& gait) const { return strides * gait.stride; }
    float strides, recency;
  };
  struct Visit {
    float x, y, duration;  // where a stride began, and how long it took
  };
  Walker walker;
  Recent<Visit, 16> visits;
  float stay;
  float x, y;  // where it has spent that time

  float advance(const Tick& tick, const Gait& gait, const Tuning& tuning) {
    if (walker.advance(tick, gait)) {
      const Stride& s = walker.last;
      visits.push({tick.x - s.ux * s.length, tick.y - s.uy * s.length, s.duration});
    }
    if (walker.occluded) visits.size = 0;
    stay = walker.occluded ? 0 : lesser(stay + tick.dt, since_entering(tick, tuning.radius(gait)));
    const float fresh =
        tick.index > 1 ? lesser(tuning.recency * tick.dt / (stay + tick.dt), 1.0f) : 1;
    x += fresh * (tick.x - x), y += fresh * (tick.y - y);
    return stay;
  }

  // The time since it came within the radius of where it is, if it remembers that.
  float since_entering(const Tick& tick, float radius) const {
    float inside = walker.waited, near = norm(walker.dx, walker.dy);
    for (unsigned i = 0; i < visits.size; ++i) {
      const Visit& visit = visits.back(i);
      const float far = norm(visit.x - tick.x, visit.y - tick.y);
      if (far > radius) {
        // Interpolating the crossing keeps the measure from jumping by whole ticks.
        return inside + visit.duration * (radius - near) / (far - near);
      }
      inside += visit.duration, near = far;
    }
    return std::numeric_limits<float>::max();
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait,
               const Tuning& tuning) const {
    // A stay includes the walk in, so only a long one is called standing still.
    const bool still = walker.waited > value / 2 && value > 8 * tuning.radius(gait) / gait.speed;
    find(evidence, still ? 0 : 1, value, usual, tuning.radius(gait));
  }
};

// The place against which a measure is judged.
inline std::pair<float, float> place_of(const Stay& stay, const Tick&) { return {stay.x, stay.y}; }
std::pair<float, float> place_of(const auto&, const Tick& tick) { return {tick.x, tick.y}; }

// Distance travelled beyond distance gained, lately, in parts of a stride.
struct Detour {
  struct Tuning {
    explicit Tuning(const Part& part)
        : memory(read_memory(part, "detour_memory")),
          strides(part.single("detour_unit", 1e-3, 1e3)) {}
    float unit(const Gait& gait) const { return strides * gait.stride; }
    float memory, strides;
  };

  Walker walker;
  float travelled, gained_x, gained_y;

  float advance(const Tick& tick, const Gait& gait, const Tuning& tuning) {
    const float kept = gait.kept_after(tick.dt, tuning.memory);
    travelled *= kept, gained_x *= kept, gained_y *= kept;
    if (walker.advance(tick, gait)) {
      const Stride& stride = walker.last;
      travelled += stride.length;
      gained_x += stride.ux * stride.length, gained_y += stride.uy * stride.length;
    }
    return greater(travelled - norm(gained_x, gained_y), 0.0f) / tuning.unit(gait);
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait,
               const Tuning& tuning) const {
    find(evidence, walker.turned_back() ? 1 : 0, value * tuning.unit(gait),
         usual * tuning.unit(gait));
  }
};

// Recent turning to either side, in radians. Slow turns count for less: their
// angles are the least certain, and milling about is what `Stay` measures.
struct Sway {
  struct Tuning {
    explicit Tuning(const Part& part) : memory(read_memory(part, "sway_memory")) {}
    float memory;
  };

  Walker walker;
  float turning;

  float advance(const Tick& tick, const Gait& gait, const Tuning& tuning) {
    turning *= gait.kept_after(tick.dt, tuning.memory);
    const Stride before = walker.last;
    if (walker.advance(tick, gait) && before.length > 0) {
      const Stride& now = walker.last;
      const float briskness = lesser(lesser(now.speed(), before.speed()) / gait.speed, 1.0f);
      turning += std::abs(before.ux * now.uy - before.uy * now.ux) * briskness;
    }
    return turning;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait&, const Tuning&) const {
    find(evidence, walker.turned_back() ? 3 : 2, value, usual);
  }
};

}  // namespace offpath
