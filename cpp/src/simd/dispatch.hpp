// Choosing an instruction set at run time.
//
// Each file in kernels/ is compiled once for each instruction set, into a namespace of that name.
// Its header declares the entry point with OFFPATH_KERNEL, which also gives callers a function of
// the same name in `offpath` that goes to the widest version that the processor runs.
#pragma once

namespace offpath {

enum class Isa { kBaseline, kAvx2, kAvx512 };  // the baseline is SSE2 on x86-64, NEON on aarch64

Isa best_isa();
const char* isa_name(Isa isa);

// The set in use. All give the same bits, so it is lowered only to test or time the narrower ones:
// by assignment, or by naming one in the environment variable OFFPATH_ISA.
extern Isa active_isa;

}  // namespace offpath

// clang-format off
#if defined(OFFPATH_ISA)
#define OFFPATH_KERNEL(Result, name, ...) namespace OFFPATH_ISA { Result name(__VA_ARGS__); }
#elif defined(__x86_64__)
#define OFFPATH_KERNEL(Result, name, ...)                       \
  namespace baseline { Result name(__VA_ARGS__); }              \
  namespace avx2 { Result name(__VA_ARGS__); }                  \
  namespace avx512 { Result name(__VA_ARGS__); }                \
  template <class... Args>                                      \
  Result name(Args&&... args) {                                 \
    if (active_isa == Isa::kAvx512) return avx512::name(args...); \
    if (active_isa == Isa::kAvx2) return avx2::name(args...);   \
    return baseline::name(args...);                             \
  }
#else
#define OFFPATH_KERNEL(Result, name, ...)          \
  namespace baseline { Result name(__VA_ARGS__); } \
  using baseline::name;
#endif
// clang-format on
