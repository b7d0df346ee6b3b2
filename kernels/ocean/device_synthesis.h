// The synthesis on a device, which is worth it on a GPU. Only the server links it.
#pragma once

#include "kernels/device/device.h"
#include "kernels/ocean/synthesis.h"

namespace leeward {

// The device must outlive it. NOT_FOUND if it is a GPU and the machine has no cuFFT.
absl::StatusOr<std::unique_ptr<Synthesizer>> MakeDeviceSynthesizer(Device& device, Waves waves,
                                                                   int fields);

}  // namespace leeward
