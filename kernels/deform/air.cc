// Lift comes from the flow round a whole section, and not from each triangle's own angle: a sail's
// luff is pressed to leeward though it faces the other way. So, as in strip theory, a sail is cut
// into strips along the wind, and each gets one pressure from the angle α between the wind and its
// vector area. That bellies it into an arc, whose force is along the vector area at any depth.
#include "kernels/deform/air.h"

#include <numbers>

namespace leeward::deform {
namespace {

constexpr float kAirKgm3 = 1.2f;
// Of a flat plate and of a cylinder, across the flow.
constexpr float kDragCoefficient = 1.2f;
// The triangles' drag gives a normal force of 1.2 sin α, and this makes it a thin plate's 2π sin α.
constexpr float kLiftSlope = 2 * std::numbers::pi_v<float> - kDragCoefficient;
// Of α. The flow starts to part from the strip at the first, and has left it at the second.
constexpr float kStallSine = 0.24f, kSeparatedSine = 0.8f;
// A strip whose vector area is under this share of its area is folded, and lifts less.
constexpr float kFlatShare = 0.7f;
constexpr int kStrips = 6;

// The least and the greatest of the vertices' places along a direction.
std::pair<float, float> ExtentOf(const Sail& sail, const Model& model, const Vec3f& along) {
  float low_m = kNever, high_m = -kNever;
  for (const int vertex : sail.vertices) {
    const float at_m = Dot(model.vertices[vertex].position_m, along);
    low_m = Min(low_m, at_m);
    high_m = Max(high_m, at_m);
  }
  return {low_m, high_m};
}

Vec3f VectorAreaOf(const Element& triangle, const Model& model) {
  const auto at = [&](int corner) { return model.vertices[triangle[corner]].position_m; };
  return Cross(at(1) - at(0), at(2) - at(0)) / 2.0f;
}

// The pressure for each unit of sin α. A pressure p holds for a step. Against the drag c for each
// m/s, it turns a loose strip of the length L by p dt / c L, which must not take it past the wind.
// Blow limits c for light cloth.
float SlopeOf(const Params& params, float speed_mps, float chord_m, float dt_s, float substep_s) {
  const float flux_kgm2s = params.drag * kAirKgm3 / 2 * speed_mps;
  const float resistance_kgm2s = Min(flux_kgm2s * kDragCoefficient, params.density / 2 / substep_s);
  return Min(flux_kgm2s * speed_mps * kLiftSlope, resistance_kgm2s * chord_m / dt_s);
}

struct Strip {
  // Over the slope.
  float PressureIn(const Vec3f& downwind) const {
    const float sine = Dot(downwind, Normalized(vector_m2));
    const float attached =
        Clamp((kSeparatedSine - Abs(sine)) / (kSeparatedSine - kStallSine), 0.0f, 1.0f);
    return sine * attached * attached *
           Min(Length(vector_m2) / Max(kFlatShare * area_m2, 1e-12f), 1.0f);
  }

  Vec3f vector_m2;
  float area_m2 = 0;
};

// Strips overlap, so that the pressure is continuous.
void Press(const Sail& sail, const Body& body, const Vec3f& felt_mps, float dt_s, float substep_s,
           std::span<Quad> vertices) {
  const Model& model = body.model;
  Vec3f whole_m2;
  for (const Element& triangle : sail.triangles) whole_m2 += VectorAreaOf(triangle, model);
  const Vec3f downwind = Normalized(felt_mps), spanwise = Normalized(Cross(whole_m2, downwind));
  const std::pair span_m = ExtentOf(sail, model, spanwise),
                  chord_m = ExtentOf(sail, model, downwind);
  const float per_m = (kStrips - 1) / Max(span_m.second - span_m.first, 1e-6f);
  // The strip before a vertex, and how far it is toward the next.
  const auto place_of = [&](int vertex) {
    const float at =
        Clamp((Dot(model.vertices[vertex].position_m, spanwise) - span_m.first) * per_m, 0.0f,
              kStrips - 1.001f);
    return std::pair(static_cast<int>(at), at - std::floor(at));
  };
  std::array<Strip, kStrips> strips;
  for (const Element& triangle : sail.triangles) {
    const Vec3f vector_m2 = VectorAreaOf(triangle, model);
    const auto [strip, toward] = place_of(triangle[0]);
    for (const auto& [index, share] : {std::pair(strip, 1 - toward), {strip + 1, toward}}) {
      strips[index].vector_m2 += vector_m2 * share;
      strips[index].area_m2 += Length(vector_m2) * share;
    }
  }
  const float slope_pa =
      SlopeOf(body.params, Length(felt_mps), chord_m.second - chord_m.first, dt_s, substep_s);
  std::array<float, kStrips> pressures_pa;
  std::ranges::transform(strips, pressures_pa.begin(),
                         [&](const Strip& strip) { return slope_pa * strip.PressureIn(downwind); });
  for (const int vertex : sail.vertices) {
    const auto [strip, toward] = place_of(vertex);
    vertices[vertex].w = std::lerp(pressures_pa[strip], pressures_pa[strip + 1], toward);
  }
}

}  // namespace

// A solid meets the air with both its front and its back.
float CornerDragOf(const Model& model, const Params& params) {
  return params.drag * kAirKgm3 * kDragCoefficient / 2 /
         static_cast<float>(std::min(model.corners, 3)) / (model.corners == 4 ? 2.0f : 1.0f);
}

void FindLift(const Body& body, double dt_s, double substep_s, std::span<Quad> vertices) {
  Vec3f wind_mps;
  for (int corner = 0; corner < 8; ++corner) wind_mps += body.WindAt(corner) / 8.0f;
  for (const Sail& sail : body.structure.sails) {
    Vec3f pinned_mps;
    for (const int vertex : sail.corners) pinned_mps += body.model.vertices[vertex].velocity_mps;
    Press(sail, body, wind_mps - pinned_mps / static_cast<float>(sail.corners.size()),
          static_cast<float>(dt_s), static_cast<float>(substep_s), vertices);
  }
}

}  // namespace leeward::deform
