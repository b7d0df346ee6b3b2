#include "kernels/deform/blast.h"

#include "kernels/deform/air.h"
#include "kernels/deform/particle_kernels.h"

namespace leeward::deform {
namespace {

// A blast that lies on the ground or on a wall is not hidden by that.
constexpr double kClearM = 0.1;
// Of its least width: it fades over this much, about its edge.
constexpr float kEdge = 0.125f;

bool IsHidden(const Model& model, const Vec3d& from_m, const StaticScene& scene) {
  const size_t last = model.vertices.size() - 1;
  return std::ranges::all_of(std::array{size_t{0}, last / 2, last}, [&](size_t index) {
    const Vec3d to_m = model.origin_m + Cast<double>(model.vertices[index].position_m);
    return scene.Blocks(from_m + (Normalized(to_m - from_m) + Vec3d{0, 0, 1}) * kClearM, to_m);
  });
}

// Each vertex's share of the area that is seen from there.
std::vector<float> AreasSeenFrom(const Vec3f& from_m, const Body& body) {
  const std::vector<Vertex>& vertices = body.model.vertices;
  const int corners = std::min(body.model.corners, 3);
  std::vector<float> areas_m2(vertices.size());
  for (const Element& face : body.structure.skin) {
    const auto at = [&](int corner) { return vertices[face[corner]].position_m; };
    const Vec3f way = Normalized(at(0) - from_m), side = at(1) - at(0);
    const Vec3f axis =
        corners == 2 ? side * (2 * body.params.radius_m) : Cross(side, at(2) - at(0)) / 2.0f;
    const float seen_m2 = (corners == 2 ? Length(Cross(axis, way)) : Abs(Dot(axis, way))) +
                          Blow::kFriction * Length(axis);
    for (int corner = 0; corner < corners; ++corner) areas_m2[face[corner]] += seen_m2;
  }
  return areas_m2;
}

// From 1 inside its shape to 0 outside. The offset is from its position.
float ShareAt(const Emitter& blast, const Vec3f& offset_m) {
  const float distance_m =
      blast.shape.Distance(Rotate(Conjugate(blast.rotation), offset_m - blast.offset_m));
  return Clamp(0.5f - distance_m / (kEdge * blast.shape.LeastWidth()), 0.0f, 1.0f);
}

// What is pinned would only whip round and rebound from the throw. This streams it, and loads its
// pins.
void BlowOn(const Emitter& blast, const Bounds& bounds, Body& body) {
  constexpr float kLongestS = 0.25f;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3f offset_m = Cast<float>(CornerOf(bounds, corner) - blast.position_m);
    const float speed_mps = blast.speed_mps * ShareAt(blast, offset_m);
    if (speed_mps <= Length(body.blast_mps[corner])) continue;
    body.blast_mps[corner] = Normalized(offset_m) * speed_mps;
    body.blast_s = Max(body.blast_s, Min(blast.shape.Reach() / blast.speed_mps, kLongestS));
  }
}

// Air at the speed U sweeps a length ℓ past it, which is the blast's reach. Under the drag k u² on
// each kilogram, the speed u that it still lacks falls to u / (1 + k ℓ) in the time ℓ / u.
void Throw(const Emitter& blast, Body& body) {
  Model& model = body.model;
  const Vec3f from_m = Cast<float>(blast.position_m - model.origin_m);
  const std::vector<float> areas_m2 = AreasSeenFrom(from_m, body);
  const float swept_kgm2 = CornerDragOf(body.model, body.params) * blast.shape.Reach();
  for (size_t index = 0; index < model.vertices.size(); ++index) {
    Vertex& vertex = model.vertices[index];
    if (vertex.pin >= 0) continue;
    const Vec3f offset_m = vertex.position_m - from_m, outward = Normalized(offset_m);
    const float swept_kg = swept_kgm2 * areas_m2[index];
    const float share =
        ShareAt(blast, offset_m) * swept_kg / (swept_kg + body.structure.masses_kg[index]);
    vertex.velocity_mps +=
        outward * (share * Max(blast.speed_mps - Dot(vertex.velocity_mps, outward), 0.0f));
  }
}

}  // namespace

void Strike(std::span<const Emitter> blasts, const StaticScene& scene, Body& body) {
  constexpr int kMostBlasts = 8;
  if (blasts.empty() || body.params.drag == 0) return;
  const Bounds bounds = body.model.bounds();
  int reached = 0;
  for (const Emitter& blast : blasts) {
    const float edge_m = kEdge * blast.shape.LeastWidth();
    if (!blast.shape.BoundsAt(blast.centre_m(), blast.rotation).Grown(edge_m / 2).Overlaps(bounds))
      continue;
    if (!IsHidden(body.model, blast.position_m, scene)) {
      Throw(blast, body);
      BlowOn(blast, bounds, body);
    }
    if (++reached == kMostBlasts) return;
  }
}

}  // namespace leeward::deform
