#include "kernels/dense.hpp"

#include "simd/lanes.hpp"

namespace offpath::OFFPATH_ISA {

void dense(const float* weights, size_t inputs, size_t blocks, const float* in, float* out) {
  constexpr int kVectors = kDenseBlock / kLanes;
  for (size_t block = 0; block < blocks; ++block, out += kDenseBlock) {
    Floats sums[kVectors];
    for (int v = 0; v < kVectors; ++v) sums[v] = load(weights + v * kLanes);
    weights += kDenseBlock;
    for (size_t i = 0; i < inputs; ++i, weights += kDenseBlock) {
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) sums[v] += load(weights + v * kLanes) * in[i];
    }
    for (int v = 0; v < kVectors; ++v) store(out + v * kLanes, sums[v]);
  }
}

}  // namespace offpath::OFFPATH_ISA
