// The widths of SIMD lanes that a build has and a processor can run.
#pragma once

#include <vector>

#include "kernels/device/kernel.h"

// The sanitizers' builds leave these out: they are the same source, and take minutes to instrument.
#if defined(__x86_64__) && !defined(LW_CHECKED)
#define LW_HAS_WIDE_LANES
#endif

namespace leeward {

// Narrowest first.
inline std::vector<Backend> CpuBackends() {
  std::vector<Backend> backends = {Backend::kLanes4};
#ifdef LW_HAS_WIDE_LANES
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    backends.push_back(Backend::kLanes8);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      backends.push_back(Backend::kLanes16);
    }
  }
#endif
  return backends;
}

}  // namespace leeward
