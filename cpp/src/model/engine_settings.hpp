// The engine's constants, which a model keeps because its calibration depends on them.
// offpath/modelfile/sections.py says what each means.
#pragma once

#include "model/part.hpp"

namespace offpath {

struct EngineSettings {
  explicit EngineSettings(const Part& part)
      : most_catch_up(part.integer("most_catch_up", 1, 4096)),
        slack(part.number("slack", 0, 0.5)),
        heading_weight(float(part.number("heading_weight", 0, 1))),
        hysteresis(part.number("hysteresis", 1, 1e6)),
        hysteresis_limit(part.number("hysteresis_limit", 0, 1)),
        spread_repeated_times(part.flag("spread_repeated_times")) {}

  double most_catch_up, slack;
  float heading_weight;
  double hysteresis, hysteresis_limit;
  bool spread_repeated_times;
};

}  // namespace offpath
