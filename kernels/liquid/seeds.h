// New particles, on a lattice of eight to a cell.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/mac_grid.h"

namespace leeward::liquid {

class Seeds {
 public:
  // How far in from an open side the water outside reaches, in cells.
  static constexpr float kFedBand = 2;

  // The lattice travels with each source's liquid, so a jet leaves it evenly spaced.
  Seeds(const MacGrid& grid, double age_s, int64_t steps, int64_t room)
      : grid_(grid), age_s_(age_s), steps_(steps), room_(room) {}

  // The box that is left inside the bands.
  static std::pair<Vec3f, Vec3f> Unfed(const MacGrid& grid);
  void FillBands(const Surroundings& water, const std::pair<Vec3f, Vec3f>& unfed);
  // Each but for where it overlaps the bands, if those are filled, or an earlier one.
  void FillSources(std::span<const CellBody> sources);

  // Whether some were left out for lack of room.
  bool crowded() const { return crowded_; }
  // As particles::Store takes them.
  std::vector<float> Planes(int planes) const;

 private:
  struct Seed {
    Vec3f position, velocity, spin;
  };

  template <class Visit>
  void ForEachPoint(const Bounds& bounds, const Vec3d& travel, const Visit& visit) const;
  bool InBand(const Vec3f& point) const;
  void Add(const Seed& seed);

  const MacGrid& grid_;
  const double age_s_;
  const int64_t steps_, room_;
  std::optional<std::pair<Vec3f, Vec3f>> unfed_;
  std::vector<Seed> seeds_;
  bool crowded_ = false;
};

}  // namespace leeward::liquid
