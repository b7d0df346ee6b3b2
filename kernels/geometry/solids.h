// What stands on the ground or is dug into it, as a bake asks about it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/geometry/solid.h"
#include "kernels/math/vector.h"

namespace leeward {

// Constant, cheap to copy, and safe on any thread. Metres and world axes throughout.
//
// A mesh is only its triangles, so it needs no inside: a closed one holds still air. A hollow
// removes its inside from the solids before it. Every point asked about is first moved by a
// fixed 0.2 mm, up and to the north-east, so that one on a surface is on a definite side of it.
class Solids {
 public:
  // What may lie in a box. It errs toward true, but not for a box that is well inside a mesh.
  struct Nearby {
    bool walls = false;  // A solid's triangles or its inside.
    bool hollows = false;
    bool porous = false;
  };

  Solids() = default;
  explicit Solids(std::vector<Solid> solids);

  bool empty() const { return parts_ == nullptr; }
  // In the order given.
  std::span<const PlacedSolid> placed() const;
  // Each one's, hollow and porous ones too.
  std::vector<Bounds> bounds() const;
  // With a wall after all the others: the parallelogram centre ± half_u ± half_v.
  Solids WithPanel(const Vec3d& centre, const Vec3d& half_u, const Vec3d& half_v) const;

  // Those whose bounds overlap the box, in the order given.
  std::vector<const PlacedSolid*> Overlapping(const Bounds& box) const;
  Nearby Near(const Bounds& box) const;
  // Inside a box, sphere or capsule that stops the wind.
  bool Contains(const Vec3d& point) const;
  bool InHollow(const Vec3d& point) const;
  // Whether the segment meets a solid. No path of segments passes through a closed surface without
  // this being true of one of them, even along an edge or with an end on the surface.
  bool Blocks(const Vec3d& from, const Vec3d& to) const;
  // The share of its speed, if small, that air loses to porous things along the segment.
  double Resistance(const Vec3d& from, const Vec3d& to) const;

 private:
  struct Parts;

  std::shared_ptr<const Parts> parts_;
};

// The pressure lost across a screen, over the dynamic pressure of the air that approaches it.
double ScreenLoss(double porosity);

}  // namespace leeward
