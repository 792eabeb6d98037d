// A constant-velocity Kalman filter. Both axes have the same noise, so they share one covariance.
#include "preprocess/preprocessor.hpp"

namespace offpath {
namespace {

class Kalman final : public Preprocessor {
 public:
  explicit Kalman(const Part& learned)
      : measurement_(learned.positive("measurement_variance")),
        acceleration_(learned.positive("acceleration_density")),
        velocity_(learned.positive("velocity_variance")) {}

  size_t state_size() const override { return sizeof(State); }

  void apply(const Batch& batch, Cleaned* out) const override {
    each_track<State>(batch, [&](State& s, const Tick& point, size_t i) {
      if (point.index == 0) {
        s = {{point.x, point.y}, {0, 0}, measurement_, 0, velocity_};
        return;
      }
      const double dt = point.dt;
      s.pp += dt * (2 * s.pv + dt * (s.vv + dt * acceleration_ / 3));
      s.pv += dt * (s.vv + dt * acceleration_ / 2);
      s.vv += dt * acceleration_;
      const double to_position = s.pp / (s.pp + measurement_),
                   to_velocity = s.pv / (s.pp + measurement_);
      for (int axis : {0, 1}) {
        const double predicted = s.position[axis] + dt * s.velocity[axis];
        const double innovation = (axis ? point.y : point.x) - predicted;
        s.position[axis] = predicted + to_position * innovation;
        s.velocity[axis] += to_velocity * innovation;
      }
      s.vv -= to_velocity * s.pv;
      s.pv *= 1 - to_position;
      s.pp *= 1 - to_position;
      out[i].x = float(s.position[0]);
      out[i].y = float(s.position[1]);
    });
  }

 private:
  struct State {
    double position[2], velocity[2];
    double pp, pv, vv;
  };

  double measurement_, acceleration_, velocity_;
};

}  // namespace

std::unique_ptr<Preprocessor> make_kalman(const Part& learned) {
  return std::make_unique<Kalman>(learned);
}

}  // namespace offpath
