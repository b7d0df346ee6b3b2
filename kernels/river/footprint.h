// Where emitters act on a river.
#pragma once

#include <array>
#include <map>
#include <span>

#include "kernels/river/bed.h"
#include "kernels/river/forcing_kernels.h"
#include "kernels/water/emitter.h"

namespace leeward {

using BrickForcing = std::array<std::array<float, kSheetCells>, river::ForceCells::kPlanes>;

// The cells whose centres it covers, or else the one that it is in.
std::vector<Place2> CellsUnder(const WaterEmitter& emitter, const RiverBed& bed);

// What the emitters do in one step, to each brick that they touch.
std::map<Place2, BrickForcing> PlanForcing(std::span<const WaterEmitter> emitters,
                                           const RiverBed& bed, double dt_s);

}  // namespace leeward
