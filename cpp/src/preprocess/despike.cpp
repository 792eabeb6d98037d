// Drops a tracker's one-frame glitches without looking ahead.
//
// A point far from where the track was heading is dropped. The next is kept, unless it is far from
// both the track and the dropped point. If the jump was real, that loses one point, which ticks
// interpolate over. After a calm spell a smaller jump is enough, so a lone hiccup goes while a
// track that keeps lurching is left as it is.
#include <cmath>

#include "preprocess/preprocessor.hpp"

namespace offpath {
namespace {

constexpr int kCalmPoints = 5;

class Despike final : public Preprocessor {
 public:
  explicit Despike(const Part& learned)
      : jump_(float(learned.positive("jump"))),
        hiccup_(float(learned.positive("hiccup"))),
        speed_(float(learned.positive("speed"))),
        step_(float(learned.positive("step"))) {}

  size_t state_size() const override { return sizeof(State); }

  void apply(const Batch& batch, Cleaned* out) const override {
    each_track<State>(batch, [&](State& s, const Tick& point, size_t i) {
      if (point.index == 0) return;
      const bool second = point.index == 1;  // there is no velocity to predict from yet
      const float limit = (s.unrest ? jump_ : hiccup_) * std::fmax(1.0f, point.dt / step_) +
                          (second ? speed_ * point.dt : 0);
      const float miss = length(point.dx - s.vx * point.dt, point.dy - s.vy * point.dt);
      const float from_dropped = length(point.x - s.x, point.y - s.y);
      const bool wild = s.dropped == 1 && !second &&
                        std::fmin(miss, from_dropped) > 2 * (limit + speed_ * point.dt);
      if (s.dropped ? wild : miss > limit) {
        s = {s.vx, s.vy, point.x, point.y, s.dropped + 1, kCalmPoints};
        out[i].fate = Fate::kDrop;
      } else if (second && s.dropped && 3 * from_dropped < miss) {
        s = {};  // two points agree with each other and not with the first
        out[i].fate = Fate::kRestart;
      } else {
        s = {point.dx / point.dt, point.dy / point.dt, 0, 0, 0, s.unrest - (s.unrest > 0)};
      }
    });
  }

 private:
  struct State {
    float vx, vy;
    float x, y;   // of the point just dropped
    int dropped;  // points in a row
    int unrest;   // counts down from kCalmPoints after a drop
  };

  static float length(float x, float y) { return std::sqrt(x * x + y * y); }

  float jump_, hiccup_, speed_, step_;
};

}  // namespace

std::unique_ptr<Preprocessor> make_despike(const Part& learned) {
  return std::make_unique<Despike>(learned);
}

}  // namespace offpath
