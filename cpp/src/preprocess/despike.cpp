// Drops a tracker's one-frame glitches.
//
// A point that misses where the track was heading is held back until the next one shows what it
// was. After a real swerve the next point goes on the same way, and the held one lies half its miss
// from the line between its neighbours. After a glitch the next comes back, and it lies the whole
// miss away. So a swerve is reported one point late, but whole.
//
// A far jump is dropped either way: if it was real, ticks interpolate over the one lost point.
// After a drop the next few points need such a jump, so a track that keeps lurching is left alone.
#include "preprocess/preprocessor.hpp"
#include "simd/math.hpp"

namespace offpath {
namespace {

struct Tuning {
  explicit Tuning(const Part& part)
      : calm_points(part.integer("calm_points", 0, 1000)),
        comes_back(part.single("comes_back", 0, 1e3)),
        next_miss(part.single("next_miss", 0, 1e3)),
        wild(part.single("wild", 0, 1e3)),
        restart_ratio(part.single("restart_ratio", 1, 1e3)) {}
  int calm_points;
  float comes_back, next_miss, wild, restart_ratio;
};

class Despike final : public Preprocessor {
 public:
  explicit Despike(const Part& learned)
      : jump_(float(learned.positive("jump"))),
        hiccup_(float(learned.positive("hiccup"))),
        speed_(float(learned.positive("speed"))),
        step_(float(learned.positive("step"))),
        tuning_(learned.child("tuning")) {}

  size_t state_size() const override { return sizeof(State); }

  void apply(const Batch& batch, Cleaned* out) const override {
    each_track<State>(batch, [&](State& state, const Tick& point, size_t i) {
      if (point.index == 0) return;
      const bool held = state.held > 0;
      out[i].fate = judge(state, point);
      out[i].artefacts = held && out[i].fate != Fate::kRecall;
    });
  }

 private:
  struct State {
    float vx, vy;
    float dx, dy, dt, miss;  // of the point held, from the last one kept
    bool jumped;             // whether that miss was a far jump
    int held;                // points in a row
    int unrest;              // counts down from calm_points after a drop
  };

  static Fate accept(State& s, float dx, float dy, float dt, Fate fate) {
    s = {dx / dt, dy / dt, 0, 0, 0, 0, false, 0, s.unrest - (s.unrest > 0)};
    return fate;
  }

  Fate judge(State& s, const Tick& point) const {
    const bool second = point.index == 1;  // there is no velocity to predict from yet
    const float steps = greater(point.dt / step_, 1.0f), reach = speed_ * point.dt;
    const float miss = norm(point.dx - s.vx * point.dt, point.dy - s.vy * point.dt);
    const float excess = (miss - (second ? reach : 0)) / steps;
    const float from_held = norm(point.dx - s.dx, point.dy - s.dy);
    const bool wild_again = s.held == 1 && s.jumped && !second &&
                            lesser(miss, from_held) > tuning_.wild * (jump_ * steps + reach);
    if (s.held ? wild_again : excess > (s.unrest ? jump_ : hiccup_)) {
      s = {s.vx,       s.vy,    point.dx, point.dy, point.dt, miss, second || excess > jump_,
           s.held + 1, s.unrest};
      return Fate::kHold;
    }
    if (s.held && second && tuning_.restart_ratio * from_held < miss) {
      s = {};  // two points agree with each other and not with the first
      return Fate::kRestart;
    }
    if (s.held) {
      const float along = s.dt / point.dt;
      const float aside = norm(s.dx - along * point.dx, s.dy - along * point.dy);
      const bool came_back =
          aside > tuning_.comes_back * s.miss && miss < tuning_.next_miss * s.miss;
      if (!s.jumped && !came_back) return accept(s, s.dx, s.dy, s.dt, Fate::kRecall);
      s.unrest = tuning_.calm_points;
    }
    return accept(s, point.dx, point.dy, point.dt, Fate::kKeep);
  }

  float jump_, hiccup_, speed_, step_;
  Tuning tuning_;
};

}  // namespace

std::unique_ptr<Preprocessor> make_despike(const Part& learned) {
  return std::make_unique<Despike>(learned);
}

}  // namespace offpath
