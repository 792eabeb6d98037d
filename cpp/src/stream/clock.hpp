// What time it is in a stream that has fallen silent.
#pragma once

#include <algorithm>

#include "stream/layout.hpp"

namespace offpath {

// Runs on from the last row. Frame numbers run at the pace at which they have been coming. `t` is
// the stream's time, and `now` is ours, in seconds.
class StreamClock {
 public:
  StreamClock(std::string_view time_unit, double usual_step)
      : per_second_(units_in_a_second(time_unit)), fastest_(kFastest * usual_step) {}

  void hear(double t, double now) {
    if (!heard_ || t < first_t_) first_t_ = t, first_heard_at_ = now;
    heard_ = true, t_ = t, heard_at_ = now;
  }

  // Empty while the stream speaks for itself.
  std::optional<double> in_silence(double now) const {
    const double silence = now - heard_at_ - kGrace, elapsed = heard_at_ - first_heard_at_;
    if (!heard_ || silence <= 0) return {};
    const double measured = elapsed > kGrace ? (t_ - first_t_) / elapsed : fastest_;
    return t_ + silence * per_second_.value_or(std::min(measured, fastest_));
  }

 private:
  static constexpr double kGrace = 1;     // seconds that do not count, for jitter on the way here
  static constexpr double kFastest = 25;  // steps a second: a pause in a fast replay is no age

  std::optional<double> per_second_;
  double fastest_;
  bool heard_ = false;
  double first_t_ = 0, first_heard_at_ = 0, t_ = 0, heard_at_ = 0;
};

}  // namespace offpath
