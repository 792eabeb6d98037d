// Judging a measure against the place where it is taken; see offpath/detectors/rarity.py.
#include <tuple>
#include <utility>

#include "detectors/measures.hpp"
#include "grid.hpp"

namespace offpath {
namespace {

// For each node of a grid and each level of a measure, -log of the share of passing tracks that
// reach that level there. Levels are evenly spaced in log(1 + value).
class RarityMap {
 public:
  explicit RarityMap(const Part& learned)
      : grid_(read_grid(learned)),
        surprise_(learned.floats("surprise", {grid_.side * grid_.side, kAny})),
        usual_(learned.floats("usual", {grid_.side * grid_.side})),
        levels_(surprise_.shape[1]),
        per_level_(float(learned.number("level_width", 1e-9, 1e9))),
        slope_(float(learned.number("slope", 0, 1e9))) {
    learned.require(levels_ >= 2, "a rarity map needs two levels");
  }

  // Returns the surprise of a value at a place, and the most that is usual there.
  std::pair<float, float> judge(float x, float y, float value) const {
    const float level = greater(exact_log(1 + value) / per_level_, 0.0f);
    const float within = lesser(level, float(levels_ - 1));
    const int below = lesser(int(within), levels_ - 2);
    const float part = within - float(below);
    const auto cell = locate(grid_, x, y);
    float surprise = slope_ * (level - within), usual = 0;
    for (int corner = 0; corner < 4; ++corner) {
      const size_t node = cell.node + corner % 2 + corner / 2 * grid_.side;
      const float* pair = &surprise_[node * levels_ + below];
      surprise += cell.weights[corner] * (pair[0] + part * (pair[1] - pair[0]));
      usual += cell.weights[corner] * usual_[node];
    }
    return {surprise, usual};
  }

 private:
  Grid grid_;
  Array<float> surprise_, usual_;
  int levels_;
  float per_level_, slope_;
};

// One channel for each measure.
template <class... Measures>
class RarityDetector final : public Detector {
  using State = std::tuple<Measures...>;

 public:
  explicit RarityDetector(const Part& learned)
      : gait_(Gait::read(learned)),
        tunings_(typename Measures::Tuning(learned.child("tuning"))...) {
    for (const Part& map : learned.children("maps")) maps_.emplace_back(map);
    learned.require(maps_.size() == channels(), "there must be one map for each channel");
  }

  size_t state_size() const override { return sizeof(State); }
  size_t channels() const override { return sizeof...(Measures); }

  void advance(const Batch& batch, Evidence* out) const override {
    each_track<State>(batch, [&](State& state, const Tick& tick, size_t) {
      const RarityMap* map = maps_.data();
      std::apply([&](auto&... measure) { (weigh(measure, tick, *map++, *out++), ...); }, state);
    });
  }

 private:
  template <class Measure>
  void weigh(Measure& measure, const Tick& tick, const RarityMap& map, Evidence& evidence) const {
    const auto& tuning = std::get<typename Measure::Tuning>(tunings_);
    const float value = measure.advance(tick, gait_, tuning);
    const auto [x, y] = place_of(measure, tick);
    const auto [surprise, usual] = map.judge(x, y, value);
    evidence.value = surprise;
    measure.explain(evidence, value, usual, gait_, tuning);
  }

  Gait gait_;
  std::tuple<typename Measures::Tuning...> tunings_;
  std::vector<RarityMap> maps_;
};

}  // namespace

std::unique_ptr<Detector> make_pace(const Part& learned) {
  return std::make_unique<RarityDetector<Speed, Jolt>>(learned);
}

std::unique_ptr<Detector> make_dwell(const Part& learned) {
  return std::make_unique<RarityDetector<Stay>>(learned);
}

std::unique_ptr<Detector> make_directness(const Part& learned) {
  return std::make_unique<RarityDetector<Detour, Sway>>(learned);
}

}  // namespace offpath
