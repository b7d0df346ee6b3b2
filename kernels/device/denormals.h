// Decaying gusts end in denormal numbers, which cost a processor a hundred times more.
#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace leeward {

// Flushes them to zero on this thread, while it lives.
class FlushDenormals {
 public:
#if defined(__SSE2__)
  FlushDenormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | 0x8040); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
#elif defined(__aarch64__)
  // Clang lacks GCC's built-in functions for this register.
  FlushDenormals() {
    uint64_t control;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    saved_ = static_cast<uint32_t>(control);
    asm volatile("msr fpcr, %0" : : "r"(control | 1 << 24) : "memory");
  }
  ~FlushDenormals() { asm volatile("msr fpcr, %0" : : "r"(uint64_t{saved_}) : "memory"); }
#else
  FlushDenormals() = default;
#endif
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  uint32_t saved_ = 0;
};

}  // namespace leeward
