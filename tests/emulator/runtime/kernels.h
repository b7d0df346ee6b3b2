// The kernels that are linked into this program.
#pragma once

#include <string>
#include <vector>

namespace leeward::emulator {

// Decodes every one, and gives their names. It stops the program at what is not emulated.
std::vector<std::string> DecodeAllKernels();

}  // namespace leeward::emulator
