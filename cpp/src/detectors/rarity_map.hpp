#pragma once

#include <algorithm>
#include <utility>

#include "grid.hpp"
#include "model/part.hpp"
#include "simd/math.hpp"

namespace offpath {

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
        slope_(float(learned.number("slope", 0, 1e9))),
        fence_(learned.single("fence", 0, 1e9)),
        steep_(learned.single("steep", 0, 1e9)),
        rare_(learned.single("rare", 1e-9, 1e9)) {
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
    // Past the fence it rises steeply, except at a place where that is a habit.
    if (level > fence_)
      surprise += steep_ * (level - fence_) * std::clamp(surprise / rare_ - 1, 0.0f, 1.0f);
    return {surprise, usual};
  }

 private:
  Grid grid_;
  Array<float> surprise_, usual_;
  int levels_;
  float per_level_, slope_, fence_, steep_, rare_;
};

}  // namespace offpath
