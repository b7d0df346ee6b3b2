// One placed mesh or simple shape, and its geometry.
#pragma once

#include <memory>
#include <optional>

#include "kernels/geometry/affine.h"
#include "kernels/geometry/bounds_tree.h"
#include "kernels/geometry/shape.h"
#include "kernels/geometry/triangle_mesh.h"

namespace leeward {

struct Solid {
  enum class Role { kWall, kHollow, kPorous, kDrag };

  static Solid Box(const Vec3d& centre, const Vec3d& size);
  static Solid Sphere(const Vec3d& centre, double radius);
  // Along z. The length is between the centres of its ends.
  static Solid Capsule(const Vec3d& centre, double radius, double length);
  static Solid Mesh(std::shared_ptr<const TriangleMesh> mesh);

  Solid Hollow() const;
  // The share of its face that is open, above 0 and at most 1.
  Solid Porous(double share_open) const;
  Solid Dragging(double per_m) const;

  // A box, sphere or capsule, unless there is a mesh. It is in doubles, since a doorway must be
  // flush with a wall that may be kilometres long.
  BasicShape<double> shape{};
  std::shared_ptr<const TriangleMesh> mesh{};
  // From its own axes to the world's. It must have an inverse.
  Affine placement{};

  Role role = Role::kWall;
  double porosity = 1;
  double drag_per_m = 0;
  bool wants_load = false;  // Whether liquids report what they do to it.
};

// A stretch of a segment, by its t.
struct SegmentSpan {
  double first = 0, last = 1;
};

// Answers in world axes.
class PlacedSolid {
 public:
  explicit PlacedSolid(Solid solid);

  const Solid& solid() const { return solid_; }
  const Bounds& bounds() const { return bounds_; }
  const Affine& to_own() const { return to_own_; }
  bool is_mesh() const { return solid_.mesh != nullptr; }
  bool is_box() const { return !is_mesh() && solid_.shape.radius == 0; }
  bool is_hollow() const { return solid_.role == Solid::Role::kHollow; }
  // Along its own axes.
  Vec3d scale() const;
  // Of a mesh.
  std::array<Vec3d, 3> triangle(size_t index) const;

  struct TurnedShape {
    Shape shape;
    Quaternionf rotation;
  };
  // About its placement's origin. Nothing for a mesh, or for a round shape that is squashed.
  std::optional<TurnedShape> AsShape() const;

  bool Encloses(const Vec3d& point) const;
  // Whether a mesh's triangles, or another form's inside, may lie in the box.
  bool Touches(const Bounds& box) const;
  // The next two are not for meshes.
  double LeastWidth() const;
  std::optional<SegmentSpan> Inside(const Segment& segment) const;

  // Calls `test(t)` where the segment crosses the surface, in no order, until one returns true.
  template <class Test>
  bool AnyCrossing(const Segment& segment, const Test& test) const {
    if (is_mesh()) {
      return solid_.mesh->AnyCrossing(
          Segment(to_own_(segment.from), to_own_(segment.to)),
          [&](const TriangleMesh::Crossing& crossing) { return test(crossing.t); });
    }
    const std::optional<SegmentSpan> span = Inside(segment);
    return span && ((span->first > 0 && test(span->first)) || (span->last < 1 && test(span->last)));
  }

 private:
  Solid solid_;
  Affine to_own_;
  Bounds bounds_;
};

}  // namespace leeward
