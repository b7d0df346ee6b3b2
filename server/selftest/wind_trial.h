// A small wind that runs every wind kernel.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

enum class WindTrial {
  kBricks,
  kConnections,  // Every face is explicit, and every cell has a random chart.
  kLevels,       // Three levels, at second order, with a portal and a veer.
};

// Blows a changing wind over a hill and a block, with an emitter of every kind and shape. Returns
// every value of every cell and of the ledger, each over its natural scale.
std::vector<float> RunWindTrial(Device& device, WindTrial trial, int steps);

}  // namespace leeward
