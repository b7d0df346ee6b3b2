#include "kernels/graph/ground_survey.h"

#include <algorithm>
#include <cmath>

#include <tbb/parallel_for.h>

namespace leeward {
namespace {

constexpr int kSamples = kSurveySide * kSurveySide;
// A cell with less air than this is solid.
constexpr float kLeastVolume = 0.02f;
// A crest inside a column that stands this far above both its sides is a thin wall.
constexpr float kThinWallHeight = 0.5f;

float OpenShare(float ground, int z) { return std::clamp(z + 1 - ground, 0.0f, 1.0f); }

// The inside sample that is `step` along an axis, on one of the lines that run along it.
float OnLine(const SurveyedColumn& column, int axis, int line, int step) {
  return axis == 0 ? column.inside[line][step] : column.inside[step][line];
}

// No face would notice a wall that is thinner than a cell, so the nearer face takes its height.
void SnapThinWalls(SurveyedColumn& column) {
  for (int axis = 0; axis < 2; ++axis) {
    for (int line = 0; line < kSurveySide; ++line) {
      int crest = 0;
      for (int step = 1; step < kSurveySide; ++step) {
        if (OnLine(column, axis, line, step) > OnLine(column, axis, line, crest)) crest = step;
      }
      const float height = OnLine(column, axis, line, crest);
      float& low = column.side[2 * axis][line];
      float& high = column.side[2 * axis + 1][line];
      if (height > std::max(low, high) + kThinWallHeight) {
        (crest < kSurveySide / 2 ? low : high) = height;
      }
    }
  }
}

SurveyedColumn SurveyColumn(const Grid& grid, const HeightField& ground, int x, int y) {
  const auto height = [&](double dx, double dy) {
    const double z_m =
        ground(grid.origin_m.x + (x + dx) * grid.cell_m, grid.origin_m.y + (y + dy) * grid.cell_m);
    return static_cast<float>(std::max((z_m - grid.origin_m.z) / grid.cell_m, 0.0));
  };
  // Sides are sampled just inside, so that a cliff on a face belongs to the higher column.
  constexpr double kInset = 1e-4;
  SurveyedColumn column{};
  double sum = 0;
  for (int line = 0; line < kSurveySide; ++line) {
    const double across = (line + 0.5) / kSurveySide;
    column.side[0][line] = height(kInset, across);
    column.side[1][line] = height(1 - kInset, across);
    column.side[2][line] = height(across, kInset);
    column.side[3][line] = height(across, 1 - kInset);
    for (int step = 0; step < kSurveySide; ++step) {
      sum += column.inside[line][step] = height((step + 0.5) / kSurveySide, across);
    }
  }
  column.mean = static_cast<float>(sum / kSamples);
  SnapThinWalls(column);
  float lowest = column.mean;
  for (const auto& row : column.inside) lowest = std::min(lowest, std::ranges::min(row));
  column.first_open = static_cast<int>(std::min<float>(lowest, grid.cells.z));
  while (column.first_open < grid.cells.z && column.OpenVolume(column.first_open) < kLeastVolume) {
    ++column.first_open;
  }
  return column;
}

void ShareSide(SurveyedColumn& low, SurveyedColumn& high, int axis) {
  for (int line = 0; line < kSurveySide; ++line) {
    float& a = low.side[2 * axis + 1][line];
    float& b = high.side[2 * axis][line];
    a = b = std::max(a, b);
  }
}

}  // namespace

float SurveyedColumn::OpenVolume(int z) const {
  float sum = 0;
  for (const auto& row : inside) {
    for (const float ground : row) sum += OpenShare(ground, z);
  }
  return sum / kSamples;
}

float SurveyedColumn::OpenArea(int face, int z) const {
  if (z > highest) return 1;
  float sum = 0;
  if (face < 4) {
    for (const float ground : side[face]) sum += OpenShare(ground, z);
    return sum / kSurveySide;
  }
  for (const auto& row : inside) {
    for (const float ground : row) sum += ground < static_cast<float>(z + face - 4) ? 1 : 0;
  }
  return sum / kSamples;
}

float SurveyedColumn::WettedArea(int z) const {
  if (z > highest && z > first_open) return 0;
  // The ground's projections on the three axes, with opposed walls adding instead of cancelling.
  Vec3f area{0, 0, OpenArea(5, z) - (z > first_open ? OpenArea(4, z) : 0)};
  for (int axis = 0; axis < 2; ++axis) {
    for (int line = 0; line < kSurveySide; ++line) {
      float last = OpenShare(side[2 * axis][line], z);
      for (int step = 0; step <= kSurveySide; ++step) {
        const float open = OpenShare(
            step < kSurveySide ? OnLine(*this, axis, line, step) : side[2 * axis + 1][line], z);
        area[axis] += std::fabs(open - last) / kSurveySide;
        last = open;
      }
    }
  }
  return Length(area);
}

float SurveyedColumn::HeightAboveGround(int z) const {
  if (z >= highest) return z + 0.5f - mean;
  float volume = 0, moment = 0;
  for (const auto& row : inside) {
    for (const float ground : row) {
      const float open = OpenShare(ground, z);
      volume += open;
      moment += open * (z + 1 - open / 2 - ground);
    }
  }
  return moment / volume;
}

SparseColumns<SurveyedColumn> SurveyGround(const Grid& grid, const HeightField& ground,
                                           std::span<const std::pair<int, int>> stacks) {
  SparseColumns<SurveyedColumn> columns;
  const auto each_column = [&](size_t stack, const auto& use) {
    for (int i = 0; i < kSlabCells; ++i) {
      const Vec3i place =
          Vec3i{stacks[stack].first, stacks[stack].second, 0} * kBrickSide + PlaceInBrick(i);
      if (grid.Contains(place)) use(columns.At(place.x, place.y), place.x, place.y);
    }
  };
  for (const auto& [x, y] : stacks) columns.At(x * kBrickSide, y * kBrickSide);
  tbb::parallel_for(size_t{0}, stacks.size(), [&](size_t stack) {
    each_column(stack, [&](SurveyedColumn& column, int x, int y) {
      column = SurveyColumn(grid, ground, x, y);
    });
  });
  // In this order, a column's sides are all settled once its own turn is over.
  for (size_t stack = 0; stack < stacks.size(); ++stack) {
    each_column(stack, [&](SurveyedColumn& column, int x, int y) {
      for (int axis = 0; axis < 2; ++axis) {
        const Vec3i next = Vec3i{x, y, 0} + FaceStep(2 * axis + 1);
        if (!grid.Contains(next) || columns.Find(next.x, next.y) == nullptr) continue;
        ShareSide(column, columns.At(next.x, next.y), axis);
      }
      for (const auto& row : column.inside) {
        column.highest = std::max(column.highest, std::ranges::max(row));
      }
      for (const auto& side : column.side) {
        column.highest = std::max(column.highest, std::ranges::max(side));
      }
    });
  }
  return columns;
}

}  // namespace leeward
