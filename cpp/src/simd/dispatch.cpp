#include "simd/dispatch.hpp"

#include <cstdlib>
#include <string_view>

namespace offpath {

Isa best_isa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    return Isa::kAvx512;
  }
  if (__builtin_cpu_supports("avx2")) return Isa::kAvx2;
#endif
  return Isa::kBaseline;
}

const char* isa_name(Isa isa) {
#if defined(__x86_64__)
  return isa == Isa::kAvx512 ? "avx512" : isa == Isa::kAvx2 ? "avx2" : "sse2";
#else
  return isa == Isa::kBaseline ? "neon" : "";
#endif
}

Isa active_isa = [] {
  const char* asked = std::getenv("OFFPATH_ISA");
  for (Isa isa : {Isa::kBaseline, Isa::kAvx2}) {
    if (asked && isa < best_isa() && std::string_view(asked) == isa_name(isa)) return isa;
  }
  return best_isa();
}();

}  // namespace offpath
