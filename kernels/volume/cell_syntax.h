// How a volume's cells become integers, and those the range coder's bits. docs/codec.md gives the
// format. `before` is what the reader holds, and all zeros for a whole quantised field.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/codec/range_coder.h"
#include "kernels/volume/quantised.h"

namespace leeward::codec {

using CellCodes = std::vector<int16_t>;

size_t CountCodes(VolumeKind kind, const VolumeBox& box);
// Moves only the codes that are past their dead zone.
void QuantiseCells(const QuantisedVolume& quantised, CellCodes& codes);
// Fills the quantised field's amount and heat. Its kind and box must be set.
void ReconstructCells(const CellCodes& codes, QuantisedVolume& quantised);

void PutCells(RangeEncoder& coder, VolumeKind kind, const VolumeBox& box, const CellCodes& before,
              CellCodes codes);
// False if they make no sense.
bool GetCells(RangeDecoder& coder, VolumeKind kind, const VolumeBox& box, const CellCodes& before,
              CellCodes& codes);

}  // namespace leeward::codec
