#include "kernels/geometry/land_cover.h"

#include <algorithm>
#include <cmath>

namespace leeward {
namespace {

// Along each side of a square.
constexpr int kCoverSamples = 4;

template <class Use>
void SampleSquare(const LandCover& cover, const Vec2d& centre_m, double side_m, const Use& use) {
  const auto offset_m = [&](int i) { return ((i + 0.5) / kCoverSamples - 0.5) * side_m; };
  for (int y = 0; y < kCoverSamples; ++y) {
    for (int x = 0; x < kCoverSamples; ++x)
      use(cover.At(centre_m.x + offset_m(x), centre_m.y + offset_m(y)));
  }
}

}  // namespace

// Cells up to twice its height give the mean wind that finer ones do.
double CoverClass::Resolved(double cell_m) const {
  return canopy_m > 0 ? Clamp(2 - cell_m / (2 * canopy_m), 0.0, 1.0) : 1;
}

double CoverClass::RoughnessIn(double cell_m, double world_roughness_m) const {
  const double own_m = roughness_m.value_or(world_roughness_m);
  const double whole_m = std::max(own_m, drag_per_m > 0 ? canopy_m / 10 : 0);
  return whole_m == own_m ? own_m : whole_m * std::pow(own_m / whole_m, Resolved(cell_m));
}

double LandCover::RoughnessOver(const Vec2d& centre_m, double side_m,
                                double world_roughness_m) const {
  double product = 1, last_m = 0;
  const CoverClass* last = nullptr;
  SampleSquare(*this, centre_m, side_m, [&](const CoverClass& own) {
    if (&own != last) last_m = own.RoughnessIn(side_m, world_roughness_m);
    last = &own;
    product *= last_m;
  });
  return std::pow(product, 1.0 / (kCoverSamples * kCoverSamples));
}

std::optional<double> LandCover::ManningSquaredOver(const Vec2d& centre_m, double side_m) const {
  double sum = 0;
  int count = 0;
  SampleSquare(*this, centre_m, side_m, [&](const CoverClass& own) {
    if (!own.manning) return;
    sum += *own.manning * *own.manning;
    ++count;
  });
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

double LandCover::HighestCanopy() const {
  return std::ranges::max(classes, {}, &CoverClass::canopy_m).canopy_m;
}

std::vector<float> LandCover::RoughnessGrades(double world_roughness_m, size_t most) const {
  std::vector<float> grades;
  for (const CoverClass& own : classes) {
    for (const double canopies : {0, 3, 4})
      grades.push_back(
          static_cast<float>(own.RoughnessIn(canopies * own.canopy_m, world_roughness_m)));
  }
  std::ranges::sort(grades);
  grades.erase(std::ranges::unique(grades).begin(), grades.end());
  while (grades.size() > most) {
    size_t nearest = 1;
    for (size_t i = 2; i < grades.size(); ++i) {
      if (grades[i] / grades[i - 1] < grades[nearest] / grades[nearest - 1]) nearest = i;
    }
    grades[nearest - 1] = std::sqrt(grades[nearest - 1] * grades[nearest]);
    grades.erase(grades.begin() + static_cast<ptrdiff_t>(nearest));
  }
  return grades;
}

}  // namespace leeward
