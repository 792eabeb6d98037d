// Turning points, by He and Yung's curvature scale space corner detector.
#pragma once

#include <span>
#include <vector>

#include "offpath/plugin.h"

namespace offpath {

struct CornerSettings {
  double spacing;       // of the resampled curve, in scene units
  double sigma;         // of its smoothing, in samples
  double roundness;     // He and Yung's C; 1 keeps wide turns
  double widest_angle;  // in degrees
};

// The corners of a path, as rising, fractional indices into its ticks.
std::vector<double> find_corners(std::span<const offpath_tick> path,
                                 const CornerSettings& settings);

}  // namespace offpath
