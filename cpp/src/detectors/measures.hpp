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

// The findings of `pace`, which has two measures.
enum PaceFinding : uint16_t {
  kMovedAt,
  kQuickened,
  kSlackened,
  kSwerved,
  kReversed,
  kCovered,
  kBrisk,
  kBraked,
  kBolted,
  kStoppedShort
};

// The speed over the last two ticks, in usual speeds.
struct Speed {
  struct Tuning {
    explicit Tuning(const Part&) {}
  };

  Speeds speeds;
  float dx, dy, dt;  // the previous step
  float span;        // of both steps, in ticks

  float advance(const Tick& tick, const Gait& gait, const Tuning&) {
    speeds.advance(tick);
    span = dt + tick.dt;
    const float speed = dt > 0 ? norm(dx + tick.dx, dy + tick.dy) / span : 0;
    dx = tick.dx, dy = tick.dy, dt = tick.dt;
    return speed / gait.speed;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait,
               const Tuning&) const {
    const float speed = value * gait.speed;
    const float most = usual * gait.speed;
    const bool clear = gait.exceeds(value, usual);
    if (clear && speeds.kept_to(speed, gait)) return find(evidence, kMovedAt, speed, most);
    find(evidence, clear ? kCovered : kBrisk, speed * span, span, most * span);
  }
};

// Recent changes of velocity, each as a share of the speed at the time.
//
// Braking is held back until it is known what it led to: the track goes on, or it rests for as long
// as a jolt is remembered, which is a stay. Changes from rest do not count: they are jitter, or the
// end of a stay.
struct Jolt {
  struct Tuning {
    explicit Tuning(const Part& part)
        : memory(read_memory(part, "jolt_memory")),
          crawl(part.single("crawl", 1e-3, 1e3)),
          rest(part.single("rest", 0, 1e3)),
          swerve_ratio(part.single("swerve_ratio", 1, 1e3)) {}
    float ticks_remembered(const Gait& gait) const { return memory * gait.journey / gait.speed; }
    float memory, crawl, rest, swerve_ratio;
  };

  Walker walker;
  float vx, vy;                  // the previous velocity
  float before;                  // the speed a few ticks ago
  float total, sideways;         // all changes, and the part of them that left the speed as it was
  float cruise, since;           // the last speed that it kept to, and the ticks since then
  float slowest;                 // since then
  float rested, rest_x, rest_y;  // the ticks that it has been at rest, and its drift in them
  float shown;                   // `total`, unless braking is held back
  float miss, dt;  // how far the last tick ended from where the one before led, and its duration
  bool reversed;

  float advance(const Tick& tick, const Gait& gait, const Tuning& tuning) {
    const bool was_occluded = walker.occluded;
    walker.advance(tick, gait);
    const float x = tick.dx / tick.dt, y = tick.dy / tick.dt;
    const float speed = norm(x, y), previous = norm(vx, vy);
    miss = norm(x - vx, y - vy) * tick.dt;
    dt = tick.dt;
    since += tick.dt;
    slowest = lesser(slowest, speed);
    const float rest = tuning.rest * gait.speed;
    const bool rests = speed < rest;
    rested = rests ? rested + tick.dt : 0;
    rest_x = rests ? rest_x + tick.dx : 0;
    rest_y = rests ? rest_y + tick.dy : 0;
    if (speed > rest && walker.speeds.kept_to(speed, gait)) {
      cruise = slowest = speed;
      since = 0;
    }
    if (tick.index > 1 && !was_occluded && !walker.occluded) {
      const float kept = gait.kept_after(tick.dt, tuning.memory);
      const float scale =
          previous < rest ? 0 : 1 / ((speed + previous) / 2 + tuning.crawl * gait.speed);
      const float change = norm(x - vx, y - vy);
      const bool held =
          rests ? rested < tuning.ticks_remembered(gait) : speed < gait.steady_share * previous;
      total = total * (held ? 1 : kept) + change * scale;
      sideways = sideways * kept + (change - std::abs(speed - previous)) * scale;
      shown = held ? shown * kept : total;
      before = before * kept + previous * (1 - kept);
      reversed =
          x * walker.bearing_x + y * walker.bearing_y < 0 && speed > tuning.crawl * gait.speed;
    } else {
      before = speed, total = sideways = shown = 0;
    }
    vx = x, vy = y;
    return shown;
  }

  void explain(Evidence& evidence, float value, float usual, const Gait& gait,
               const Tuning& tuning) const {
    const float speed = norm(vx, vy);
    const float drift = norm(rest_x, rest_y);
    if (rested > 0 && gait.far_slower(drift, tuning.rest * gait.speed * rested))
      return find(evidence, kStoppedShort, rested, drift);
    if (reversed || walker.turned_back()) return find(evidence, kReversed, speed, 0, miss, dt);
    if (gait.far_slower(slowest, cruise)) return find(evidence, kBraked, cruise, slowest, 1);
    // A change of speed that falls inside a tick takes two to show in full.
    if (cruise > 0 && since <= 2 * dt && speed > gait.speed && gait.far_slower(cruise, speed))
      return find(evidence, kBolted, cruise, speed * dt, dt);
    if (sideways > total / tuning.swerve_ratio)
      return find(evidence, kSwerved, speed, value / greater(usual, 0.1f), miss, dt);
    find(evidence, speed > before ? kQuickened : kSlackened, before, speed, miss, dt);
  }
};

// How long the track has stood on one spot, in ticks.
struct Rest {
  float x, y;  // its mean position over that time
  float duration;

  // It may sway by one part in `stillness` of a stride.
  void advance(const Tick& tick, const Gait& gait, float stillness) {
    const bool moved = norm(tick.x - x, tick.y - y) * stillness > gait.stride;
    duration = moved ? 0 : duration + tick.dt;
    const float fresh = moved || tick.index <= 1 ? 1 : tick.dt / (duration + tick.dt);
    x += fresh * (tick.x - x);
    y += fresh * (tick.y - y);
  }
};

// How long the track has stayed within a radius of where it is, in ticks. It does not rise while
// the track walks away, so a stay is found while it lasts or not at all.
struct Stay {
  struct Tuning {
    explicit Tuning(const Part& part)
        : strides(part.single("stay_radius", 1, 1e3)),
          recency(part.single("recency", 1, 1e3)),
          stillness(part.single("stillness", 0, 1e3)) {}
    float radius(const Gait& gait) const { return strides * gait.stride; }
    float strides, recency, stillness;
  };
  enum Finding : uint16_t { kStood, kStayed, kCrept, kPaused };
  struct Visit {
    float x, y, duration;  // where a stride began, and how long it took
  };
  Walker walker;
  Recent<Visit, 16> visits;
  Rest rest;
  float stay, shown;  // all of that time, and what had passed before it began to leave
  float x, y;         // where it has spent that time

  float advance(const Tick& tick, const Gait& gait, const Tuning& tuning) {
    if (walker.advance(tick, gait)) {
      const Stride& s = walker.last;
      visits.push({tick.x - s.ux * s.length, tick.y - s.uy * s.length, s.duration});
    }
    if (walker.occluded) visits.size = 0;
    stay = walker.occluded ? 0 : lesser(stay + tick.dt, since_entering(tick, tuning.radius(gait)));
    rest.advance(tick, gait, tuning.stillness);
    if (leaves(tick, gait, tuning)) {
      shown = lesser(shown, stay);
      return shown;
    }
    shown = stay;
    const float fresh =
        tick.index > 1 ? lesser(tuning.recency * tick.dt / (stay + tick.dt), 1.0f) : 1;
    x += fresh * (tick.x - x), y += fresh * (tick.y - y);
    return stay;
  }

  // Whether it heads away from its place, much faster than it has got across it.
  bool leaves(const Tick& tick, const Gait& gait, const Tuning& tuning) const {
    const float outward = tick.dx * (tick.x - x) + tick.dy * (tick.y - y);
    return tick.index > 1 &&
           gait.far_slower(tuning.radius(gait) * norm(tick.x - x, tick.y - y) * tick.dt,
                           outward * stay);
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
    const float radius = tuning.radius(gait);
    if (!gait.exceeds(value, usual)) return find(evidence, kPaused, value, usual, radius);
    const float stood = lesser(rest.duration, value);
    if (stood < value / 2 && creeps(value, radius, gait))
      return find(evidence, kCrept, value, usual, radius, even_pace(gait));
    // A stay includes the walk in, so only a long one is called standing still.
    const bool still = lesser(walker.waited, stood) > value / 2 && value > 8 * radius / gait.speed;
    if (still && gait.exceeds(stood, usual)) return find(evidence, kStood, stood, usual);
    find(evidence, kStayed, value, usual, radius);
  }

  // The speed that it keeps to, over the last ticks or else since its last stride began; or 0.
  float even_pace(const Gait& gait) const {
    const float now = walker.speeds.now();
    if (walker.speeds.kept_to(now, gait)) return now;
    if (walker.last.length == 0 || walker.halted) return 0;
    const float pace = walker.last.speed();
    return gait.far_slower(now, pace) || gait.far_slower(pace, now) ? 0 : pace;
  }

  // Whether it keeps to a pace that accounts for much of the stay, and for no laps of the place.
  bool creeps(float value, float radius, const Gait& gait) const {
    const float way = even_pace(gait) * value;
    return !gait.far_slower(2 * way, radius) && !gait.far_slower(radius, way);
  }
};

// The place against which a measure is judged.
inline std::pair<float, float> place_of(const Stay& stay, const Tick&) { return {stay.x, stay.y}; }
std::pair<float, float> place_of(const auto&, const Tick& tick) { return {tick.x, tick.y}; }

// The findings of `directness`, which has two measures.
enum DirectnessFinding : uint16_t {
  kDetoured,
  kDetouredBack,
  kWound,
  kWoundBack,
  kStrayed,
  kBent,
  kWentBack
};

struct WindingFindings {
  uint16_t onward, back;
  uint16_t alone;  // where the usual figure is too near to be quoted
};

inline void find_winding(Evidence& evidence, const Walker& walker, bool clear,
                         WindingFindings findings, float figure, float usual) {
  if (!walker.turned_back())
    return find(evidence, clear ? findings.onward : findings.alone, figure, usual);
  if (clear) return find(evidence, findings.back, figure, usual);
  find(evidence, kWentBack, walker.since_turn);
}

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
    const float unit = tuning.unit(gait);
    find_winding(evidence, walker, gait.exceeds(value, usual), {kDetoured, kDetouredBack, kStrayed},
                 value * unit, usual * unit);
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

  void explain(Evidence& evidence, float value, float usual, const Gait& gait,
               const Tuning&) const {
    find_winding(evidence, walker, gait.exceeds(value, usual), {kWound, kWoundBack, kBent}, value,
                 usual);
  }
};

}  // namespace offpath
