#include "server/layers/river/resample.h"

#include <algorithm>

#include "kernels/river/cell.h"

namespace leeward {
namespace {

// The depths at which the water stands level over them.
std::vector<double> DepthsOf(double volume_m3, std::span<const SavedSheet::Share> shares,
                             const RiverBed& bed) {
  std::vector<std::pair<double, double>> beds(shares.size());
  std::vector<double> depths_m(shares.size());
  for (size_t i = 0; i < shares.size(); ++i)
    beds[i] = {depths_m[i] = bed.HeightOf(shares[i].cell), shares[i].area_m2};
  std::ranges::sort(beds);
  double level_m = HUGE_VAL, area_m2 = 0, under_m3 = 0;
  for (const auto& [bed_m, own_m2] : beds) {
    if (bed_m >= level_m) break;
    area_m2 += own_m2;
    under_m3 += own_m2 * bed_m;
    level_m = (volume_m3 + under_m3) / area_m2;
  }
  for (double& depth_m : depths_m) depth_m = std::max(level_m - depth_m, 0.0);
  return depths_m;
}

}  // namespace

SavedSheet PouredInto(const RiverBed& bed, const SavedSheet& saved) {
  SavedSheet poured{GridOf(bed), saved.floats};
  for (const auto& [brick, values] : saved.bricks) {
    for (int own = 0; own < kSheetCells; ++own) {
      const float depth_m = values[river::kWater * kSheetCells + own];
      if (!(depth_m > 0)) continue;
      const std::vector<SavedSheet::Share> shares =
          saved.SharesOf(brick.CellAt(own), poured.grid, bed.cells);
      double area_m2 = 0;
      for (const SavedSheet::Share& share : shares) area_m2 += share.area_m2;
      const std::vector<double> depths_m = DepthsOf(depth_m * area_m2, shares, bed);
      for (size_t i = 0; i < shares.size(); ++i) {
        const auto more_m =
            static_cast<float>(depths_m[i] * shares[i].area_m2 / (bed.cell_m * bed.cell_m));
        if (more_m == 0) continue;
        const float part = more_m / (poured.At(shares[i].cell, river::kWater) += more_m);
        for (int plane = 0; plane < river::kWater; ++plane) {
          float& mean = poured.At(shares[i].cell, plane);
          mean = std::lerp(mean, values[plane * kSheetCells + own], part);
        }
      }
    }
  }
  return poured;
}

void LevelSea(const RiverBed& bed, double rise_m, SavedSheet& sheet) {
  for (Place2 cell; cell.y < bed.cells.y && bed.sea_level_m; ++cell.y) {
    for (cell.x = 0; cell.x < bed.cells.x; ++cell.x) {
      const double bed_m = bed.HeightOf(cell), depth_m = bed.FirstDepth(cell, bed_m);
      if (depth_m == 0) continue;
      if (!bed.IsOpenSea(cell, bed_m)) {
        sheet.At(cell, river::kWater) = static_cast<float>(std::max(depth_m + rise_m, 0.0));
      } else if (sheet.bricks.contains(cell.brick())) {
        sheet.At(cell, river::kWater) =
            river::DepthOfSea(static_cast<float>(bed.held_m()), static_cast<float>(rise_m));
      }
    }
  }
}

double FastestSignalIn(const SavedSheet& sheet) {
  float fastest_mps = 0;
  for (const auto& [brick, values] : sheet.bricks) {
    for (int own = 0; own < kSheetCells; ++own) {
      const auto at = [&](int plane) { return values[plane * kSheetCells + own]; };
      fastest_mps = std::max(fastest_mps, river::SignalSpeed(at(river::kU), at(river::kV),
                                                             std::max(at(river::kWater), 0.0f)));
    }
  }
  return fastest_mps;
}

}  // namespace leeward
