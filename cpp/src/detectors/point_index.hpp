// Lays points out for the kernel in kernels/nearest.hpp.
#pragma once

#include <span>
#include <vector>

#include "kernels/nearest.hpp"

namespace offpath {

class PointIndex {
 public:
  static constexpr int kMostPoints = kMostLeaves * kLeafSize;

  // points: (count, dimensions), with a count of at most kMostPoints.
  PointIndex(std::span<const float> points, int dimensions);

  // By the first `used` dimensions, nearest first. Places that no point fills get the id -1.
  void search(const float* query, int used, std::span<Neighbour> nearest) const;

 private:
  std::vector<float> points_, boxes_;
  std::vector<int32_t> ids_;
  int dimensions_;
};

}  // namespace offpath
