#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace offpath {

inline constexpr size_t kDenseBlock = 32;  // outputs that are computed together

// out = bias + in * weights, for `blocks` blocks of outputs. `weights` has the shape
// (blocks, 1 + inputs, kDenseBlock), with the bias as each block's first row.
OFFPATH_KERNEL(void, dense, const float* weights, size_t inputs, size_t blocks, const float* in,
               float* out)

}  // namespace offpath
