// One deformable body on the host: what it is made of, and all of its state.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/geometry/bounds_tree.h"
#include "kernels/geometry/motion.h"

namespace leeward::deform {

inline constexpr float kNever = 1e30f;

// The numbers are those of the contract.
enum class Method { kXpbd = 1, kPbd, kFollowTheLeader, kExplicit, kSemiImplicit, kImplicit };
enum class Elasticity { kFiniteElements = 1, kVolume, kShapeMatching };

// Bodies that have the same one step as one batch.
struct Scheme {
  Method method = Method::kXpbd;
  double substep_hz = 400;
  int iterations = 1;
  bool jacobi = false;
  float stiffness = 1;  // PBD's.

  bool has_springs() const { return method >= Method::kExplicit; }
  friend auto operator<=>(const Scheme&, const Scheme&) = default;
};

// PBD's stiffness for each of n iterations, so that together they remove the share k of an error.
inline double IterationStiffness(double stiffness, int iterations) {
  return 1 - std::pow(1 - stiffness, 1.0 / iterations);
}

struct Params {
  Scheme scheme;
  float density = 1;  // For each metre, square metre or cubic metre of its elements.
  float end_kg = 0;   // On a rope's last vertex.
  int end_vertex = 0;
  // Compliances in m/N. Cloth's are for each edge, and a chain's stretch is for each metre.
  float stretch = 0, shear = 0, bend = kNever;
  float radius_m = 0;
  float scalp_m = 0;  // Of a sphere about its first pin, which it stays out of.
  Elasticity elasticity = Elasticity::kFiniteElements;
  float youngs_pa = 1e5, poisson = 0.3f, yield_pa = kNever, strength_pa = kNever;
  float tear_n = kNever;
  float gravity_mps2 = 9.81f, friction = 0.5f, margin_m = 0.01f, damping_per_s = 0.1f, drag = 1;
  bool long_range = false, self_collision = false;
};

using Element = std::array<int32_t, 4>;

// A tetrahedron's edges from its first corner, times `inverse`, are its elastic deformation.
struct TetState {
  std::array<Vec3f, 3> inverse;  // By rows. Yielding changes it.
  Quaternionf rotation = Quaternionf::Identity();
};

struct Vertex {
  Vec3f rest_m;  // In the body's own axes.
  Vec3f position_m, velocity_mps;
  int32_t pin = -1;
  Vec3f hold_m;  // From its pin's middle, before that turns.
};

struct Model {
  int corners = 3;  // Of each element: a link, a triangle or a tetrahedron.
  std::vector<Vertex> vertices;
  std::vector<Element> elements;
  std::vector<TetState> tets;
  Quaternionf rotation = Quaternionf::Identity();  // That shape matching last found.
  // Positions are from here, in world axes. It follows the body, so that floats stay exact enough.
  Vec3d origin_m;
  std::vector<Motion> pins;

  Bounds bounds() const {
    Vec3f low = vertices[0].position_m, high = low;
    for (const Vertex& vertex : vertices) {
      const Vec3f& at = vertex.position_m;
      low = {Min(low.x, at.x), Min(low.y, at.y), Min(low.z, at.z)};
      high = {Max(high.x, at.x), Max(high.y, at.y), Max(high.z, at.z)};
    }
    return {origin_m + Cast<double>(low), origin_m + Cast<double>(high)};
  }
  // The length, area or signed volume at rest.
  float MeasureOf(const Element& element) const {
    const auto edge = [&](int corner) {
      return vertices[element[corner]].rest_m - vertices[element[0]].rest_m;
    };
    if (corners == 2) return Length(edge(1));
    return corners == 3 ? Length(Cross(edge(1), edge(2))) / 2
                        : Dot(Cross(edge(1), edge(2)), edge(3)) / 6;
  }
};

}  // namespace leeward::deform
