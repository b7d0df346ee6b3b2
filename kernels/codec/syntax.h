// How floors, walls and terms become the range coder's bits. The writers take any encoder, so that
// the starting chances can be fitted by one that only counts.
#pragma once

#include <bit>

#include "kernels/codec/payload.h"
#include "kernels/codec/range_coder.h"
#include "kernels/codec/starting_chances.h"

namespace leeward::codec {

// A number n is sent as its class, floor(log2(n + 1)), in unary, and then its place in that class.
inline constexpr int kLastClass = 28;
using NumberModel = std::array<Chance, kChancesPerModel>;

inline int ClassOf(uint32_t number) { return static_cast<int>(std::bit_width(number + 1)) - 1; }

template <class Encoder>
void PutNumber(Encoder& coder, NumberModel& model, uint32_t number) {
  const int size = ClassOf(number);
  for (int i = 0; i <= size; ++i) coder.Put(i < size, model[std::min(i, kChancesPerModel - 1)]);
  coder.PutPlain(number + 1, size);
}

// Under 2^29, whatever the bytes.
inline int GetNumber(RangeDecoder& coder, NumberModel& model) {
  int size = 0;
  while (size < kLastClass && coder.Get(model[std::min(size, kChancesPerModel - 1)])) ++size;
  return static_cast<int>((1u << size) - 1 + coder.GetPlain(size));
}

// The models of one payload. `done` terms of the channel come before a term, and `left` do not.
class Models {
 public:
  explicit Models(bool whole) : whole_(whole) {}

  const NumberModel& operator[](int model) const { return models_[model]; }

  NumberModel& Floor() { return models_[0]; }
  NumberModel& Count(int channel) { return models_[kFirstCountModel + channel]; }
  // Runs are like those so far, and shorter the more terms are to come.
  NumberModel& Run(int next_rank, int done, int left) {
    return models_[kFirstRunModel + 4 * std::min(ClassOf(next_rank / (done + 1)), 5) +
                   std::min(ClassOf(left) / 2, 3)];
  }
  // Spectra fall, so a term is large if many come after it.
  NumberModel& Size(int rank, int left) {
    return models_[kFirstSizeModel + 9 * whole_ + std::min(ClassOf(8 * left / (rank + 1)), 8)];
  }

 private:
  static constexpr auto kStart = [] {
    std::array<NumberModel, kModels> models{};
    for (int m = 0; m < kModels; ++m) {
      for (int i = 0; i < kChancesPerModel; ++i) {
        models[m][i] = kStartingChances[m][i] << (kChanceBits - 8);
      }
    }
    return models;
  }();

  std::array<NumberModel, kModels> models_ = kStart;
  bool whole_;
};

// Continues the plane through the neighbours to the west, south and south-west.
inline int PredictFloor(const std::array<int32_t, kTileColumns>& floors, int column) {
  const bool west = column % kTileSide > 0, south = column >= kTileSide;
  return (west ? floors[column - 1] : 0) + (south ? floors[column - kTileSide] : 0) -
         (west && south ? floors[column - kTileSide - 1] : 0);
}

template <class Encoder>
void PutFloors(Encoder& coder, Models& models, const TileConstants& constants) {
  for (int column = 0; column < kTileColumns; ++column) {
    const int miss = constants.floors[column] - PredictFloor(constants.floors, column);
    PutNumber(coder, models.Floor(), std::abs(miss));
    if (miss != 0) coder.PutPlain(miss < 0, 1);
  }
}

inline bool GetFloors(RangeDecoder& coder, Models& models, TileConstants& constants) {
  for (int column = 0; column < kTileColumns; ++column) {
    int miss = GetNumber(coder, models.Floor());
    if (miss != 0 && coder.GetPlain(1)) miss = -miss;
    constants.floors[column] = PredictFloor(constants.floors, column) + miss;
    if (std::abs(constants.floors[column]) > kMostFloorSteps) return false;
  }
  return true;
}

// Walls are flat, so a bit is mostly as it was in the cells to the west, to the south and below.
// `code(cell, bit, chance)` is called for each bit in turn, and `walls` must then hold it.
template <class Code>
void ForEachWallBit(const std::array<uint8_t, kTileCells>& walls, const Code& code) {
  constexpr Chance kLikelyZero = 3968, kEven = 2048, kLikelyOne = 512;
  for (int bit = 0; bit < kWallBits; ++bit) {
    Chance chances[8] = {kLikelyZero, kEven,      kEven,      kLikelyOne,
                         kEven,       kLikelyOne, kLikelyOne, kLikelyOne};
    for (int cell = 0; cell < kTileCells; ++cell) {
      int context = 0;
      for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= kTileSide) {
        if (cell / stride % kTileSide > 0) context |= (walls[cell - stride] >> bit & 1) << axis;
      }
      code(cell, bit, chances[context]);
    }
  }
}

inline void PutWalls(RangeEncoder& coder, const TileConstants& constants) {
  ForEachWallBit(constants.walls, [&](int cell, int bit, Chance& chance) {
    coder.Put((constants.walls[cell] >> bit & 1) != 0, chance);
  });
}

inline void GetWalls(RangeDecoder& coder, TileConstants& constants) {
  ForEachWallBit(constants.walls, [&](int cell, int bit, Chance& chance) {
    if (coder.Get(chance)) constants.walls[cell] |= 1 << bit;
  });
}

template <class Encoder>
void PutTerms(Encoder& coder, Models& models, const Terms& terms) {
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    const int count = static_cast<int>(terms.channel(channel).size());
    PutNumber(coder, models.Count(channel), count);
    int next_rank = 0, left = count;
    for (const Term term : terms.channel(channel)) {
      PutNumber(coder, models.Run(next_rank, count - left, left), term.rank - next_rank);
      PutNumber(coder, models.Size(term.rank, left), std::abs(term.value) - 1);
      coder.PutPlain(term.value < 0, 1);
      next_rank = term.rank + 1;
      --left;
    }
  }
}

inline bool GetTerms(RangeDecoder& coder, Models& models, Terms& terms) {
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    const int count = GetNumber(coder, models.Count(channel));
    if (count > kTileCells) return false;
    int next_rank = 0;
    for (int left = count; left > 0; --left) {
      const int rank = next_rank + GetNumber(coder, models.Run(next_rank, count - left, left));
      if (rank >= kTileCells) return false;
      const int size = GetNumber(coder, models.Size(rank, left)) + 1;
      if (size >= 2 * kCoefficientLimit) return false;
      terms.Add(rank, coder.GetPlain(1) ? -size : size);
      next_rank = rank + 1;
    }
    terms.EndChannel(channel);
  }
  return true;
}

}  // namespace leeward::codec
