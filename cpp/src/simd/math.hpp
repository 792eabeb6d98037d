// exp and log for a float or a vector of floats, from additions and multiplications alone.
//
// The C library's versions differ in the last bit between platforms, and resampling turns one bit
// into another cloud of particles. Everything is force-inlined, so that a copy compiled for a wide
// instruction set is never linked into code that must run without it.
#pragma once

#include <cstdint>

#define OFFPATH_INLINE [[gnu::always_inline]] static inline

namespace offpath {

template <class F>
struct BitsOf {
  using type = decltype(F{} < F{});
};
template <>
struct BitsOf<float> {
  using type = int32_t;
};

OFFPATH_INLINE float norm(float x, float y) { return __builtin_sqrtf(x * x + y * y); }

// Both return b where either is NaN, as the x86 instructions do.
template <class T>
OFFPATH_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
OFFPATH_INLINE T greater(T a, T b) {
  return a > b ? a : b;
}

// 2^f for f in [-0.5, 0.5].
template <class F>
OFFPATH_INLINE F exact_exp2_fraction(F f) {
  const F f2 = f * f;
  const F low = 1.0f + f * 0.693147188f;
  const F middle = 0.240222119f + f * 0.0555035711f;
  const F high = 0.00967076787f + f * 0.00133908634f;
  return low + f2 * (middle + f2 * high);
}

// e^x with a relative error under 1e-6 for |x| < 10. Arguments are clamped to [-87, 87].
template <class F>
OFFPATH_INLINE F exact_exp(F x) {
  using I = typename BitsOf<F>::type;
  const F power = lesser(greater(x, F{} - 87.0f), F{} + 87.0f) * 1.44269504f;
  const F rounded = power + 12582912.0f;  // adding 1.5 * 2^23 leaves the integer in the low bits
  const F scale = __builtin_bit_cast(F, (__builtin_bit_cast(I, rounded) - 0x4B400000 + 127) << 23);
  return exact_exp2_fraction(power - (rounded - 12582912.0f)) * scale;
}

// ln x to about one part in 1e7. Arguments under the least normal float count as that float.
template <class F>
OFFPATH_INLINE F exact_log(F x) {
  using I = typename BitsOf<F>::type;
  constexpr int32_t kRootHalf = 0x3F3504F3;  // splits x into 2^exponent * [0.707, 1.414)
  const I shifted = __builtin_bit_cast(I, greater(x, F{} + 1.17549435e-38f)) - kRootHalf;
  const F exponent = __builtin_bit_cast(F, (shifted >> 23) + 0x4B400000) - 12582912.0f;
  const F m = __builtin_bit_cast(F, (shifted & 0x007FFFFF) + kRootHalf);
  const F s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
  const F series = 2.0f + s2 * (0.666666667f + s2 * (0.399972f + s2 * 0.2935f));
  return exponent * 0.693147181f + s * series;
}

}  // namespace offpath
