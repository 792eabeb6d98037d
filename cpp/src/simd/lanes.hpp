// Vectors as wide as the instruction set being compiled for. Only files in kernels/ include this.
//
// A kernel must give the same bits at every width. Work lane by lane is safe, and so are minima,
// maxima and integer sums; a sum of floats across lanes is not, unless its order is fixed.
// A kernel includes no standard header that has inline functions: the linker could hand their
// wide copies to the baseline build.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#else
#error "offpath runs on x86-64 and aarch64"
#endif

#include "simd/math.hpp"

namespace offpath::OFFPATH_ISA {

#if defined(__AVX512F__)
inline constexpr int kLanes = 16;
#elif defined(__AVX2__)
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));

OFFPATH_INLINE Floats load(const float* from) {
  Floats v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}
OFFPATH_INLINE Ints load(const int32_t* from) {
  Ints v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}
OFFPATH_INLINE void store(float* to, Floats v) { __builtin_memcpy(to, &v, sizeof v); }
OFFPATH_INLINE void store(int32_t* to, Ints v) { __builtin_memcpy(to, &v, sizeof v); }

OFFPATH_INLINE Floats splat(float value) { return value - Floats{}; }
OFFPATH_INLINE Floats to_floats(Ints v) { return __builtin_convertvector(v, Floats); }
OFFPATH_INLINE Ints truncate(Floats v) { return __builtin_convertvector(v, Ints); }

OFFPATH_INLINE Floats root(Floats v) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xFFFF, v);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(v);
#elif defined(__x86_64__)
  return _mm_sqrt_ps(v);
#else
  return vsqrtq_f32(v);
#endif
}

// `greater` and `lesser` as one instruction, which compilers do not find when the bound is
// constant.
OFFPATH_INLINE Floats at_least(Floats v, Floats bound) {
#if defined(__AVX512F__)
  return _mm512_maskz_max_ps(0xFFFF, v, bound);
#elif defined(__AVX2__)
  return _mm256_max_ps(v, bound);
#else
  return greater(v, bound);
#endif
}
OFFPATH_INLINE Floats at_most(Floats v, Floats bound) {
#if defined(__AVX512F__)
  return _mm512_maskz_min_ps(0xFFFF, v, bound);
#elif defined(__AVX2__)
  return _mm256_min_ps(v, bound);
#else
  return lesser(v, bound);
#endif
}

// Bit i is set where lane i of a comparison holds.
OFFPATH_INLINE unsigned set_lanes(Ints holds) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__m512i(holds));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(__m256(holds));
#elif defined(__x86_64__)
  return _mm_movemask_ps(__m128(holds));
#else
  return vaddvq_s32(holds & Ints{1, 2, 4, 8});
#endif
}

}  // namespace offpath::OFFPATH_ISA
