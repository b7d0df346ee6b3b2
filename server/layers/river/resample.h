// Gives a saved river to another bed.
#pragma once

#include "kernels/river/bed.h"
#include "server/layers/water/saved_sheet.h"

namespace leeward {

inline SheetGrid GridOf(const RiverBed& bed) { return {bed.CentreOf({}), bed.cell_m}; }

// Each cell's water settles into the bed's cells under it, so its volume is kept.
SavedSheet PouredInto(const RiverBed& bed, const SavedSheet& saved);
// Takes the cells that the sea reaches to its level.
void LevelSea(const RiverBed& bed, double rise_m, SavedSheet& sheet);
double FastestSignalIn(const SavedSheet& sheet);

}  // namespace leeward
