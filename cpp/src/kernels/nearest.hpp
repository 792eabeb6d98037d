// The nearest of a few thousand points, in about a dozen dimensions.
//
// Points lie in leaves of 16 that are close together. One pass finds how near each leaf's bounding
// box comes, and only leaves that could hold a nearer point are opened. The answer is exact.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace offpath {

inline constexpr int kLeafSize = 16;
inline constexpr int kMostLeaves = 1024;

struct Leaves {
  const float* points;  // (leaves, dimensions, kLeafSize)
  const float* boxes;   // (leaves / kLeafSize, dimensions, 2, kLeafSize): the least and greatest
  const int32_t* ids;   // (leaves, kLeafSize)
  int leaves;           // a multiple of kLeafSize
  int dimensions;
};

struct Neighbour {
  float squared;  // distance
  int32_t id;
};

// Fills `nearest` with the `count` nearest points by the first `used` dimensions, nearest first and
// the lower id first among equals. What `nearest` holds beforehand stays unless it is beaten.
OFFPATH_KERNEL(void, find_nearest, const Leaves& leaves, const float* query, int used, int count,
               Neighbour* nearest)

}  // namespace offpath
