// Grows randomised decision trees on tracks' features.
//
// A node tries a few random tests and keeps the one that best parts the classes. Each test is drawn
// to pass between two examples of different classes, so none is spent on empty space. Some are
// slanted lines through the scene, since routes seldom run along the image's axes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "classifiers/sketch.hpp"

namespace offpath {

// A track passes if `features[0] + slope * features[1]` is at most the threshold, and goes to the
// following node. Any other goes to `next`. A leaf has features of -1, and its class in `next`.
struct TreeNode {
  int32_t features[2];
  float slope, threshold;
  int32_t next;
};

class TreeGrower {
 public:
  // Labels lie in [0, classes). Every class weighs the same, however many examples it has.
  TreeGrower(std::span<const Features> examples, std::span<const int64_t> labels, int classes);

  // Grows until the leaves are pure, or until none of `tries` tests parts a node's examples.
  std::vector<TreeNode> grow(int tries, uint32_t seed) const;

 private:
  class Growth;

  // Examples are sorted by class, and stay so within each node.
  std::vector<int> labels_;
  std::vector<float> columns_;  // shape (features, examples)
  std::vector<float> weights_;  // of one example of each class
};

}  // namespace offpath
