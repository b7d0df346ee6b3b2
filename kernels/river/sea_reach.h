// Which ground the sea is joined to, and how far it must rise to reach the rest.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "kernels/river/bed.h"

namespace leeward {

// Constant, and safe on any thread.
class SeaReach {
 public:
  // Rises are whole steps, up to a highest that stands for all that are more.
  static constexpr double kStepM = 0.125, kHighestM = 30;

  // `ground` has the sea's level, the solids and the gates. Its cells' centres are the nodes that
  // are flooded: from those places, or if there are none, as `terrain.sea_from_m` says.
  SeaReach(RiverBed ground, std::span<const Vec2d> from_m);

  // 0 where the sea is at its own level.
  double RiseToReach(double x_m, double y_m) const;
  // That, for ground of this height with nothing in the way.
  double RiseOver(double height_m) const { return kStepM * StepsOver(height_m); }
  // The greatest depth of the sea that meets a side of the terrain, where that is nearest to a
  // place. Seas that join only past the edge count apart. Infinite where none meets it.
  double DeepestFromEdge(const Vec2d& at_m, int side) const;
  // The same, for a sea that meets no edge.
  double deepest_inland_m() const { return deepest_inland_m_; }

 private:
  uint8_t StepsOver(double height_m) const;
  size_t IndexOf(const Place2& node) const {
    return static_cast<size_t>(node.y) * ground_.cells.x + node.x;
  }
  std::vector<Place2> Springs(std::span<const Vec2d> from_m) const;
  // The lowest level at which water passes between a node and one of the eight around it.
  double PassBetween(const Place2& from, const Place2& to) const;

  const RiverBed ground_;
  std::vector<uint8_t> steps_;
  std::map<Place2, double> deepest_from_edge_m_;
  double deepest_inland_m_ = HUGE_VAL;
};

}  // namespace leeward
