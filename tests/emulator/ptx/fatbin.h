// Takes the PTX out of the container that nvcc embeds in each object.
#pragma once

#include <string>

namespace leeward::emulator {

// That of the oldest architecture. `wrapper` is what __cudaRegisterFatBinary is given.
std::string ExtractPtx(const void* wrapper);

}  // namespace leeward::emulator
