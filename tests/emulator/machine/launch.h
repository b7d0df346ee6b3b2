// Runs a kernel's grid.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/emulator/machine/warp.h"

namespace leeward::emulator {

struct Launch {
  const Program* program = nullptr;
  Extent grid = {}, block = {};
  size_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
};

// One runs at a time. It may throw a Fault.
void RunLaunch(const Launch& launch);

}  // namespace leeward::emulator
