#include "kernels/volume/cell_syntax.h"

#include <algorithm>

#include "kernels/codec/block.h"
#include "kernels/codec/syntax.h"

namespace leeward::codec {
namespace {

// ---- Liquid: a code is the fill in eighths. Only cells beside the surface have any but 0 and 7.

constexpr int kWet = 4, kFull = 7;
constexpr float kFillDeadZone = 0.8f;

// How many of the cells beside one lie across the surface from it.
template <class Wet>
int CountAcross(const VolumeBox& box, const Vec3i& cell, int index, const Wet& wet) {
  const bool own = wet(index);
  const int strides[] = {1, box.cells.x, box.cells.x * box.cells.y};
  int count = 0;
  LW_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    count += cell[axis] > 0 && wet(index - strides[axis]) != own ? 1 : 0;
    count += cell[axis] + 1 < box.cells[axis] && wet(index + strides[axis]) != own ? 1 : 0;
  }
  return count;
}

void QuantiseFill(const QuantisedVolume& quantised, CellCodes& codes) {
  const auto wet = [&](int index) { return quantised.amount[index] > kSurfaceFill; };
  quantised.box.ForEachCell([&](const Vec3i& cell, int index) {
    int16_t& code = codes[index];
    const float eighths = 8 * quantised.amount[index];
    if (CountAcross(quantised.box, cell, index, wet) == 0) {
      code = wet(index) ? kFull : 0;
    } else if ((code >= kWet) != wet(index) || Abs(eighths - 0.5f - code) > kFillDeadZone) {
      code = static_cast<int16_t>(wet(index) ? Clamp<float>(eighths, kWet, kFull)
                                             : Clamp<float>(eighths, 0, kWet - 1));
    }
  });
}

// `code(bit, chance)` returns the bit: the one given when writing, and the one read when reading.
template <class Code>
void CodeSides(const VolumeBox& box, const CellCodes& before, CellCodes& codes, const Code& code) {
  std::array<Chance, 4> changed;
  changed.fill(2048);
  std::array<Chance, 64> chances;
  for (int context = 0; context < 64; ++context) {
    constexpr Chance kByWetCount[] = {4050, 3700, 2700, 1400, 400, 50, 40};
    chances[context] = kByWetCount[std::popcount(static_cast<unsigned>(context)) * 5 / 6];
  }
  const int row = box.cells.x, plane = row * box.cells.y;
  const auto is_wet = [](int value) { return value >= kWet; };
  std::vector<uint8_t> rows_changed(box.cells.y + 1);
  for (int first = 0; first < box.count(); first += row) {
    const int y = first / row % box.cells.y;
    const std::span own = std::span(codes).subspan(first, row);
    const std::span old = std::span(before).subspan(first, row);
    uint8_t& differs = rows_changed[y + 1];
    differs = code(!std::ranges::equal(own, old, {}, is_wet, is_wet),
                   changed[rows_changed[y] + 2 * differs]);
    const int south = y > 0 ? row : 0, down = first >= plane ? plane : 0,
              north = y + 1 < box.cells.y ? row : 0;
    for (int x = 0; x < row; ++x) {
      const int i = first + x, east = x + 1 < row ? 1 : 0;
      bool wet = is_wet(old[x]);
      if (differs != 0) {
        // Where there is no such cell, or it is yet to be read, the old one stands in.
        const auto at = [&](bool exists, int other) {
          return static_cast<int>(is_wet(exists ? codes[other] : old[x]));
        };
        wet = code(is_wet(own[x]),
                   chances[at(x > 0, i - 1) | at(south != 0, i - south) << 1 |
                           at(down != 0, i - down) << 2 | at(south != 0, i - south + east) << 3 |
                           at(down != 0, i - down + north) << 4 | at(false, i) << 5]);
      }
      if (wet != is_wet(own[x])) own[x] = wet ? kFull : 0;
    }
  }
}

// A cell's depth is how far its code is from the surface's, 0 to 3.
template <class Code>
void CodeDepths(const VolumeBox& box, const CellCodes& before, CellCodes& codes, const Code& code) {
  const auto depth_of = [](int value) { return value >= kWet ? value - kWet : kWet - 1 - value; };
  std::array<std::array<Chance, 3>, 3 * 4 * 4> chances;
  chances.fill({2048, 2048, 2048});
  int last[2] = {3, 3};
  box.ForEachCell([&](const Vec3i& cell, int index) {
    const int across =
        CountAcross(box, cell, index, [&](int other) { return codes[other] >= kWet; });
    if (across == 0) return;
    const bool wet = codes[index] >= kWet;
    const int old = (before[index] >= kWet) == wet ? depth_of(before[index]) : 0,
              given = depth_of(codes[index]);
    std::array<Chance, 3>& model = chances[16 * (std::min(across, 3) - 1) + 4 * old + last[wet]];
    const int high = code(given >= 2, model[0]);
    const int depth = last[wet] = 2 * high + code(given % 2 == 1, model[1 + high]);
    codes[index] = static_cast<int16_t>(wet ? kWet + depth : kWet - 1 - depth);
  });
}

// ---- Gas: codes are the cosine coefficients, by rank, of the roots of smoke and of heat in
// blocks.

constexpr float kRootSteps[] = {0.08f, 3};
constexpr float kRootDeadZone = 0.75f;
constexpr int kMostCode = 16'000;

VolumeBox BlocksOf(const VolumeBox& box) { return box.Coarser(3); }
Vec3i CellOf(const Vec3i& block, int cell) {
  return block * kTileSide + Vec3i{cell % 8, cell / 8 % 8, cell / 64};
}

void QuantiseGas(const QuantisedVolume& quantised, CellCodes& codes) {
  BlocksOf(quantised.box).ForEachCell([&](const Vec3i& place, int index) {
    for (int channel = 0; channel < 2; ++channel) {
      const std::vector<float>& values = channel == 0 ? quantised.amount : quantised.heat_k;
      Block block;
      for (int cell = 0; cell < kTileCells; ++cell)
        block[cell] =
            Sqrt(Max(values[quantised.box.IndexOf(quantised.box.Nearest(CellOf(place, cell)))],
                     0.0f)) /
            kRootSteps[channel];
      ForwardDct(block);
      for (int rank = 0; rank < kTileCells; ++rank) {
        int16_t& code = codes[(2 * index + channel) * kTileCells + rank];
        const float truth = block[kScan.index_of_rank[rank]];
        if (Abs(truth - code) > kRootDeadZone)
          code = static_cast<int16_t>(std::lround(Clamp<float>(truth, -kMostCode, kMostCode)));
      }
    }
  });
}

void ReconstructGas(const CellCodes& codes, QuantisedVolume& quantised) {
  quantised.heat_k.assign(quantised.box.count(), 0);
  BlocksOf(quantised.box).ForEachCell([&](const Vec3i& place, int index) {
    for (int channel = 0; channel < 2; ++channel) {
      const std::span own =
          std::span(codes).subspan((2 * index + channel) * kTileCells, kTileCells);
      if (std::ranges::count(own, 0) == kTileCells) continue;
      Block block;
      for (int rank = 0; rank < kTileCells; ++rank)
        block[kScan.index_of_rank[rank]] = own[rank] * kRootSteps[channel];
      InverseDct(block);
      for (int cell = 0; cell < kTileCells; ++cell) {
        if (const Vec3i at = CellOf(place, cell); quantised.box.Holds(at))
          (channel == 0 ? quantised.amount : quantised.heat_k)[quantised.box.IndexOf(at)] =
              block[cell] * Max(block[cell], 0.0f);
      }
    }
  });
}

// They start as those of a flow tile's difference, and go on adapting from block to block.
void PutGas(RangeEncoder& coder, const CellCodes& before, const CellCodes& codes) {
  Models models(false);
  for (size_t first = 0; first < codes.size(); first += kTileCells) {
    const auto change = [&](int rank) { return codes[first + rank] - before[first + rank]; };
    int count = 0;
    for (int rank = 0; rank < kTileCells; ++rank) count += change(rank) != 0 ? 1 : 0;
    PutNumber(coder, models.Count(first / kTileCells % 2), count);
    for (int rank = 0, next_rank = 0, left = count; left > 0; ++rank) {
      if (change(rank) == 0) continue;
      PutNumber(coder, models.Run(next_rank, count - left, left), rank - next_rank);
      PutNumber(coder, models.Size(rank, left--), std::abs(change(rank)) - 1);
      coder.PutPlain(change(rank) < 0, 1);
      next_rank = rank + 1;
    }
  }
}

bool GetGas(RangeDecoder& coder, CellCodes& codes) {
  Models models(false);
  for (size_t first = 0; first < codes.size(); first += kTileCells) {
    const int count = GetNumber(coder, models.Count(first / kTileCells % 2));
    if (count > kTileCells) return false;
    for (int next_rank = 0, left = count; left > 0; --left) {
      const int rank = next_rank + GetNumber(coder, models.Run(next_rank, count - left, left));
      if (rank >= kTileCells) return false;
      const int size = GetNumber(coder, models.Size(rank, left)) + 1;
      const int value = codes[first + rank] + (coder.GetPlain(1) != 0 ? -size : size);
      if (std::abs(value) > kMostCode) return false;
      codes[first + rank] = static_cast<int16_t>(value);
      next_rank = rank + 1;
    }
  }
  return true;
}

}  // namespace

size_t CountCodes(VolumeKind kind, const VolumeBox& box) {
  return kind != VolumeKind::kGas ? box.count() : BlocksOf(box).count() * 2 * kTileCells;
}

void QuantiseCells(const QuantisedVolume& quantised, CellCodes& codes) {
  (quantised.kind != VolumeKind::kGas ? QuantiseFill : QuantiseGas)(quantised, codes);
}

void ReconstructCells(const CellCodes& codes, QuantisedVolume& quantised) {
  quantised.amount.assign(quantised.box.count(), 0);
  if (quantised.kind == VolumeKind::kGas) return ReconstructGas(codes, quantised);
  constexpr float kFills[] = {0,         3 / 16.0f,  5 / 16.0f,  7 / 16.0f,
                              9 / 16.0f, 11 / 16.0f, 13 / 16.0f, 1};
  std::ranges::transform(codes, quantised.amount.begin(), [&](int code) { return kFills[code]; });
}

void PutCells(RangeEncoder& coder, VolumeKind kind, const VolumeBox& box, const CellCodes& before,
              CellCodes codes) {
  if (kind == VolumeKind::kGas) return PutGas(coder, before, codes);
  const auto put = [&](bool bit, Chance& chance) {
    coder.Put(bit, chance);
    return bit;
  };
  CodeSides(box, before, codes, put);
  CodeDepths(box, before, codes, put);
}

bool GetCells(RangeDecoder& coder, VolumeKind kind, const VolumeBox& box, const CellCodes& before,
              CellCodes& codes) {
  if (kind == VolumeKind::kGas) return GetGas(coder, codes = before);
  codes.assign(before.size(), 0);
  const auto get = [&](bool, Chance& chance) { return coder.Get(chance); };
  CodeSides(box, before, codes, get);
  CodeDepths(box, before, codes, get);
  return true;
}

}  // namespace leeward::codec
