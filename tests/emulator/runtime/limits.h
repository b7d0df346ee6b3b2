// The limits of the card that the emulator claims to be, which is of the Turing generation.
#pragma once

namespace leeward::emulator {

inline constexpr int kArchitecture = 75;
// Few, so that a grid that is sized to the card stays small.
inline constexpr int kMultiprocessors = 4;
inline constexpr int kMostThreads = 1024, kMostRows = 65535, kDeepestBlock = 64;
inline constexpr int kSharedBytes = 48 << 10, kSharedBytesOnRequest = 64 << 10;

}  // namespace leeward::emulator
