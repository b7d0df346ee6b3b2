// New particles, on a lattice of eight to a cell.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/grid/fluid.h"
#include "kernels/grid/frame.h"

namespace leeward::particles {

class Seeds {
 public:
  // How far in from an open side the water outside reaches, in cells.
  static constexpr float kFedBand = 2;

  // The lattice travels with each source's liquid, so a jet leaves it evenly spaced.
  Seeds(const CellFrame& frame, double age_s, int64_t steps, int64_t room)
      : frame_(frame), age_s_(age_s), steps_(steps), room_(room) {}

  // A jet would have gaps if it outran its source, as it would in a longer step than this.
  static double LongestStep(std::span<const CellEmitter> sources);
  // The box that is left inside the bands.
  static std::pair<Vec3f, Vec3f> Unfed(const CellFrame& frame);
  void FillBands(const Surroundings& water, const std::pair<Vec3f, Vec3f>& unfed);
  // Each but for where it overlaps the bands, if those are filled, or an earlier one.
  void FillSources(std::span<const CellEmitter> sources);

  // Whether some were left out for lack of room.
  bool crowded() const { return crowded_; }
  // As a Store takes them. All past the velocity, or past its gradient if `affine`, are zeros.
  std::vector<float> Planes(int planes, bool affine) const;

 private:
  struct Seed {
    Vec3f position, velocity, spin;
  };

  template <class Visit>
  void ForEachPoint(const Bounds& bounds, const Vec3d& travel, const Visit& visit) const;
  bool InBand(const Vec3f& point) const;
  void Add(const Seed& seed);

  const CellFrame& frame_;
  const double age_s_;
  const int64_t steps_, room_;
  std::optional<std::pair<Vec3f, Vec3f>> unfed_;
  std::vector<Seed> seeds_;
  bool crowded_ = false;
};

}  // namespace leeward::particles
