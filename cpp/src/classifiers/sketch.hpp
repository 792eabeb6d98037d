// A track of any length in a fixed space, and the figures that describe it so far.
#pragma once

#include "detectors/detector.hpp"

namespace offpath {

// Speeds and lengths are mostly given as logarithms of multiples of the scene's usual pace.
struct Features {
  static constexpr int kLegs = 6;
  static constexpr int kTrail = 16;

  struct Route {
    float x[kLegs + 1], y[kLegs + 1];  // at equal distances along the track
  } route;
  struct Motion {
    float speeds[kLegs];  // over equal times
    float first_speed, last_speed, mean_speed, top_speed, least_speed;
    float duration, length, reach, directness, stillness, jitter;
  } motion;
  float headings[kLegs][2];  // of the route's legs
  float shares[kLegs];       // of the distance, in equal times
  float first_heading[2], last_heading[2];
  float turned, turning;  // with its sign in total, and without it for each tick
  float middle[2], low[2], high[2];
  float timed_x[kLegs + 1], timed_y[kLegs + 1];
  float ended;
  float trail[kTrail][2];  // more points at equal distances; kept last, as few experts read them
};

inline constexpr int kFeatures = sizeof(Features) / sizeof(float);

// All zeros is a track that has not started.
class Sketch {
 public:
  struct Scales {
    float pace;       // the scene's mean distance for each tick
    float slow;       // of that pace; below it a heading is mostly noise
    float least_end;  // ticks; a briefer last step has no speed
  };

  void add(const Tick& tick, const Scales& scales);
  void end(const Tick& tick, const Scales& scales);
  Features describe(const Scales& scales) const;

  bool ended() const { return ended_; }
  float age() const { return now_.age; }

 private:
  struct Mark {
    float x, y, age, distance;
  };
  static constexpr int kMarks = 32;

  Mark at(float Mark::* measure, float value) const;

  // Marks are spaced by time and distance together, so that a long wait does not crowd out the
  // route, nor the reverse. When they run out, every other one is dropped.
  Mark marks_[kMarks], now_, early_;
  int count_;
  bool ended_;
  float spacing_;
  float steps_, last_velocity_[2], recent_velocity_[2];
  float top_speed_, least_speed_, still_, jitter_, turned_, turning_;
  float sum_[2], low_[2], high_[2];
};

}  // namespace offpath
