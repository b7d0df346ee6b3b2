#include "server/layers/deformables/settings.h"

#include "kernels/deform/shapes.h"
#include "kernels/deform/sides.h"
#include "kernels/deform/solver.h"
#include "server/layers/common/messages.h"

namespace leeward {
namespace {

using deform::Method;

constexpr int kMostPins = 64;
constexpr double kMostSubstepHz = 20'000, kFastestMps = 200, kReachSizes = 50;
// Rates that are chosen for a body are multiples of this, so that bodies share batches.
constexpr double kHzStep = 300;
// Of the longest step at which springs are stable.
constexpr double kSpringMargin = 0.7;

std::vector<int> OnSide(v1::Pin::Side side, const deform::Model& model, bool is_mesh) {
  const int last = static_cast<int>(model.vertices.size()) - 1;
  if (side >= v1::Pin::SIDE_START) return {side == v1::Pin::SIDE_START ? 0 : last};
  Vec3f outward;
  outward[(side - v1::Pin::SIDE_LEFT) / 2] = side % 2 == 0 ? 1 : -1;
  return is_mesh ? deform::WholeSide(model, outward) : deform::Outermost(model, outward);
}

// A rope that sags is looked for where it starts, and not along its length at rest.
absl::StatusOr<std::vector<int>> Held(const v1::Pin& pin, const deform::Model& model,
                                      bool is_mesh) {
  if ((pin.side() != v1::Pin::SIDE_UNSPECIFIED) == pin.has_position_m())
    return Invalid("give either side or position_m");
  if (!pin.has_position_m()) {
    LW_RETURN_IF_ERROR(InRange("side", pin.side(), 1, v1::Pin::Side_MAX).status());
    if (pin.side() >= v1::Pin::SIDE_START && model.corners != 2)
      return Invalid("start and end are a rope's sides; give another");
    if (pin.radius_m() != 0)
      return Invalid("radius_m goes with position_m, and not with side; leave it out");
    std::vector<int> found = OnSide(pin.side(), model, is_mesh);
    if (found.size() < model.vertices.size()) return found;
    return Invalid(
        "the body is flat toward that side, so all of it would be held; sides are in its own axes, "
        "before it is turned");
  }
  LW_ASSIGN_OR_RETURN(const Vec3d at_m, Finite("position_m", pin.position_m()));
  LW_ASSIGN_OR_RETURN(const double radius_m, InRange("radius_m", pin.radius_m(), 0, 1e4));
  const auto distance = [&](const deform::Vertex& vertex) {
    return Length(Cast<double>(vertex.position_m) - at_m);
  };
  const auto nearest =
      std::ranges::min_element(model.vertices, {}, distance) - model.vertices.begin();
  if (const double gap_m = distance(model.vertices[nearest]);
      gap_m > radius_m + Length(model.bounds().HalfSize()))
    return Invalid(
        "position_m is %.3g m from the body; give it in the body's own axes, from its position",
        gap_m);
  std::vector<int> found;
  for (int index = 0; index < std::ssize(model.vertices); ++index) {
    if (index == nearest || distance(model.vertices[index]) <= radius_m) found.push_back(index);
  }
  return found;
}

bool OnlySeatsRoots(const v1::Pin& pin) {
  return pin.name() == "roots" && !pin.body().empty() && pin.side() == v1::Pin::SIDE_UNSPECIFIED &&
         !pin.has_position_m();
}

// Returns each pin's vertices. Where two would hold one, the first does.
absl::StatusOr<std::vector<std::vector<int>>> ReadPins(const v1::Deformable& given,
                                                       MadeBody& made) {
  const deform::Model& model = made.model;
  if (given.pins_size() > kMostPins)
    return Invalid("there are %d pins, and the limit is %d; give one a radius_m", given.pins_size(),
                   kMostPins);
  std::vector<std::vector<int>> pins;
  std::vector<bool> taken(model.vertices.size());
  if (given.has_hair()) {
    std::vector<int>& roots = pins.emplace_back();
    for (const deform::Element& link : model.elements) taken[link[1]] = true;
    for (int index = 0; index < std::ssize(taken); ++index) {
      taken[index] = !taken[index];
      if (taken[index]) roots.push_back(index);
    }
    made.pin_names.emplace_back("roots");
    made.pin_bodies.emplace_back();
  }
  for (int index = 0; index < given.pins_size(); ++index) {
    const std::string where = absl::StrFormat("pins[%d]: ", index),
                      &name = given.pins(index).name();
    if (given.has_hair() && OnlySeatsRoots(given.pins(index))) {
      made.pin_bodies[0] = given.pins(index).body();
      continue;
    }
    if (!name.empty()) LW_RETURN_IF_ERROR(Within(where, CheckPlainName(name)));
    if (!name.empty() && std::ranges::count(made.pin_names, name) > 0)
      return Invalid("%sname \"%s\" is another pin's; choose another", where, name);
    absl::StatusOr<std::vector<int>> held =
        Held(given.pins(index), model, given.cloth().has_mesh() || given.soft().has_mesh());
    LW_RETURN_IF_ERROR(Within(where, held.status()));
    std::erase_if(*held, [&](int vertex) { return taken[vertex]; });
    if (held->empty())
      return Invalid("%sits vertices are all another pin's; move it, or list it first", where);
    for (const int vertex : *held) taken[vertex] = true;
    pins.push_back(*std::move(held));
    made.pin_names.push_back(name);
    made.pin_bodies.push_back(given.pins(index).body());
  }
  return pins;
}

absl::Status ReadScheme(const v1::Deformable& description, MadeBody& made) {
  const v1::DeformSolver& given = description.solver();
  deform::Params& params = made.params;
  deform::Scheme& scheme = params.scheme;
  LW_RETURN_IF_ERROR(InRange("method", given.method(), 0, v1::DeformSolver::Method_MAX).status());
  scheme.method = given.method() != 0      ? static_cast<Method>(given.method())
                  : description.has_hair() ? Method::kFollowTheLeader
                                           : Method::kXpbd;
  scheme.jacobi = given.jacobi();
  LW_RETURN_IF_ERROR(ReadOptional("substep_hz", given.has_substep_hz(), given.substep_hz(), 20,
                                  kMostSubstepHz, scheme.substep_hz));
  LW_RETURN_IF_ERROR(ReadOptional("iterations", given.has_iterations(), given.iterations(), 1, 100,
                                  scheme.iterations));
  LW_RETURN_IF_ERROR(
      ReadOptional("stiffness", given.has_stiffness(), given.stiffness(), 0, 1, scheme.stiffness));
  if (given.has_stiffness() && scheme.method != Method::kPbd)
    return Invalid("stiffness is for the method pbd; give a compliance instead");
  if ((scheme.method == Method::kPbd || scheme.method == Method::kFollowTheLeader) &&
      params.stretch > 0)
    return Invalid("that method takes no stretch_m_per_n; use xpbd, or with pbd give a stiffness");
  if (scheme.has_springs() && (given.jacobi() || given.has_iterations()))
    return Invalid("springs take neither jacobi nor iterations; leave them out");
  if (scheme.has_springs() && !description.has_soft() &&
      (params.stretch == 0 || params.bend == 0 || (description.has_cloth() && params.shear == 0)))
    return Invalid(
        "a spring with a compliance of 0 would be infinitely stiff; give more, or use xpbd");
  if (description.has_soft() && scheme.method != Method::kXpbd &&
      params.elasticity != deform::Elasticity::kVolume)
    return Invalid("a soft body takes a method other than xpbd only with the model volume");
  if (scheme.method != Method::kFollowTheLeader) return absl::OkStatus();
  const std::vector<deform::Vertex>& vertices = made.model.vertices;
  const auto pinned =
      std::ranges::count_if(vertices, [](const deform::Vertex& vertex) { return vertex.pin >= 0; });
  if (made.model.corners != 2 || vertices[0].pin < 0 ||
      pinned != std::ssize(vertices) - std::ssize(made.model.elements) ||
      description.has_tear_n() || given.jacobi())
    return Invalid(
        "follow_the_leader is for hair, or a rope pinned only at its start, with no tear_n or "
        "jacobi; use xpbd");
  return absl::OkStatus();
}

absl::Status ChooseRate(const v1::DeformSolver& given, MadeBody& made) {
  deform::Scheme& scheme = made.params.scheme;
  const deform::Body body(made.model, made.params);
  if (made.params.self_collision) {
    const double apart_hz = deform::SelfCollisionHz(body);
    if (!given.has_substep_hz())
      scheme.substep_hz =
          Clamp(kHzStep * std::ceil(apart_hz / kHzStep), scheme.substep_hz, kMostSubstepHz);
    if (scheme.substep_hz < apart_hz)
      made.notices.push_back(absl::StrFormat(
          "it may pass through itself with under %.0f substeps a second", apart_hz));
  }
  const double needed_hz = deform::NeededSubstepHz(body);
  const double wanted_hz =
      kHzStep * std::ceil(needed_hz / (scheme.has_springs() ? kSpringMargin : 1) / kHzStep);
  if (wanted_hz <= scheme.substep_hz || (given.has_substep_hz() && scheme.substep_hz > needed_hz))
    return absl::OkStatus();
  if (!scheme.has_springs()) {
    if (!given.has_substep_hz()) scheme.substep_hz = std::min(wanted_hz, kMostSubstepHz);
    if (needed_hz > scheme.substep_hz)
      made.notices.push_back(absl::StrFormat(
          "it is softer than described, since it needs %.0f substeps a second and has %.0f",
          needed_hz, scheme.substep_hz));
    return absl::OkStatus();
  }
  if (!(needed_hz < kMostSubstepHz)) {
    return Invalid(
        "its springs are stable only for steps under %.3g s, and the shortest is %g s; soften "
        "them, %suse implicit or xpbd",
        1 / needed_hz, 1 / kMostSubstepHz,
        scheme.method == Method::kExplicit ? "raise damping_per_s, or " : "or ");
  }
  scheme.substep_hz = std::min(wanted_hz, kMostSubstepHz);
  if (given.has_substep_hz())
    made.notices.push_back(absl::StrFormat(
        "its springs are stable only for steps under %.3g s, so it takes %.0f substeps a second",
        1 / needed_hz, scheme.substep_hz));
  return absl::OkStatus();
}

absl::Status ReadContact(const v1::Deformable& given, deform::Params& params) {
  params.margin_m = Max(params.margin_m, params.radius_m);
  LW_RETURN_IF_ERROR(ReadOptional("gravity_mps2", given.has_gravity_mps2(), given.gravity_mps2(),
                                  -100, 100, params.gravity_mps2));
  LW_RETURN_IF_ERROR(
      ReadOptional("friction", given.has_friction(), given.friction(), 0, 10, params.friction));
  LW_RETURN_IF_ERROR(
      ReadOptional("margin_m", given.has_margin_m(), given.margin_m(), 1e-3, 10, params.margin_m));
  LW_RETURN_IF_ERROR(ReadOptional("damping_per_s", given.has_damping_per_s(), given.damping_per_s(),
                                  0, 1000, params.damping_per_s));
  LW_RETURN_IF_ERROR(ReadOptional("drag", given.has_drag(), given.drag(), 0, 10, params.drag));
  LW_RETURN_IF_ERROR(
      ReadOptional("tear_n", given.has_tear_n(), given.tear_n(), 1e-6, 1e12, params.tear_n));
  if (given.has_soft() && params.elasticity != deform::Elasticity::kVolume &&
      (given.has_tear_n() || given.long_range()))
    return Invalid(
        "tear_n and long_range need edges, which only the model volume has; finite elements break "
        "by strength_pa");
  const Method method = params.scheme.method;
  const bool projects = method == Method::kXpbd || method == Method::kPbd;
  if (given.long_range() && !projects)
    return Invalid("long_range is for the methods xpbd and pbd; leave it out");
  const bool stretches = params.stretch > 0 || params.scheme.stiffness < 1;
  params.long_range = given.has_long_range()
                          ? given.long_range()
                          : projects && !given.has_soft() && !given.has_tear_n() && !stretches;
  params.self_collision = given.self_collision();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<MadeBody> ReadDeformable(const v1::Deformable& given, const Terrain& terrain,
                                        const FormLimits& limits) {
  LW_RETURN_IF_ERROR(CheckPlainName(given.name()));
  Pose pose;
  LW_ASSIGN_OR_RETURN(pose.position_m, ReadPlace(given.has_position_m(), given.position_m(),
                                                 given.above_ground(), terrain));
  LW_ASSIGN_OR_RETURN(pose.turn, ReadRotation(given.rotation_deg()));
  const Vec3d velocity_mps = VectorOf(given.velocity_mps());
  LW_RETURN_IF_ERROR(
      InRange("the length of velocity_mps", Length(velocity_mps), 0, kFastestMps).status());
  LW_ASSIGN_OR_RETURN(MadeBody made, ReadForm(given, pose.Unturned({0, 0, -1}), limits));
  LW_ASSIGN_OR_RETURN(const auto pins, ReadPins(given, made));
  deform::Place(pose, made.model);
  for (deform::Vertex& vertex : made.model.vertices)
    vertex.velocity_mps = Cast<float>(velocity_mps);
  for (const std::vector<int>& pin : pins) {
    const bool scalp = given.has_hair() && made.model.pins.empty();
    deform::AddPin(pin, made.model, scalp ? std::optional(Vec3d{}) : std::nullopt);
  }
  LW_RETURN_IF_ERROR(Within("solver: ", ReadScheme(given, made)));
  LW_RETURN_IF_ERROR(ReadContact(given, made.params));
  LW_RETURN_IF_ERROR(ChooseRate(given.solver(), made));
  made.reach_m = kReachSizes * std::max(2 * Length(made.model.bounds().HalfSize()), 1.0);
  LW_RETURN_IF_ERROR(
      ReadOptional("reach_m", given.has_reach_m(), given.reach_m(), 1, 1e6, made.reach_m));
  return made;
}

}  // namespace leeward
