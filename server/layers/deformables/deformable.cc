#include "server/layers/deformables/deformable.h"

#include <absl/strings/str_join.h>

#include "kernels/deform/stored.h"
#include "server/assets/placed_mesh.h"
#include "server/layers/common/messages.h"

namespace leeward {
namespace {

using Hand = store::v1::DeformablesState::Hand;

constexpr int64_t kBytesAVertex = 2000, kBytesAnElement = 700, kLeastBytes = 32'000;
constexpr double kTetWork = 10, kVertexWork = 10, kImplicitWork = 20;
// A hand closes the gap to its target at this rate, and no faster than that speed.
constexpr double kHandPerS = 15, kHandMps = 8;
constexpr double kGrabWeights = 10, kEarthMps2 = 9.81, kMostGrabN = 1e6, kGrabS = 2;
constexpr double kLongestMoveM = 3;  // In a tick.
constexpr int kBlastParts = 8 * 3;
// Contact mends anything shallower.
constexpr double kBuriedM = 0.5;
constexpr int kMostLifts = 8;

// How far it is to the top of what has buried the point, or 0. A mesh is only walls.
double DepthOf(const Terrain& terrain, const Vec3d& at_m) {
  if (terrain.solids.InHollow(at_m)) return 0;
  if (const double depth_m = terrain.HeightAt(at_m.x, at_m.y) - at_m.z; depth_m > kBuriedM)
    return depth_m;
  for (const PlacedSolid* placed : terrain.solids.Overlapping({at_m, at_m})) {
    bool buries = placed->solid().role == Solid::Role::kWall && !placed->is_mesh();
    for (int side = 0; side < 6 && buries; ++side) {
      Vec3d beside_m = at_m;
      beside_m[side / 2] += side % 2 == 0 ? kBuriedM : -kBuriedM;
      buries = placed->Encloses(beside_m) || beside_m.z < terrain.HeightAt(beside_m.x, beside_m.y);
    }
    if (buries) return placed->bounds().high.z - at_m.z;
  }
  return 0;
}

uint64_t HashOfShape(const deform::Model& model) {
  Triangles shape;
  for (const deform::Vertex& vertex : model.vertices)
    shape.vertices.push_back(Cast<double>(vertex.rest_m));
  for (const deform::Element& element : model.elements) {
    const Vec3<uint32_t> corners = Cast<uint32_t>(Vec3i{element[0], element[1], element[2]});
    shape.corners.push_back({corners.x, corners.y, corners.z});
  }
  return HashOf(shape);
}

}  // namespace

Deformable::Deformable(const v1::Deformable& description, MadeBody made, bool from_file)
    : body_(std::move(made.model), made.params),
      pins_(body_, std::move(made.pin_names)),
      pin_bodies_(std::move(made.pin_bodies)),
      reach_m_(made.reach_m) {
  *saved_.mutable_description() = description;
  saved_.set_from_file(from_file);
  saved_.set_shape_hash(HashOfShape(body_.model));
}

int64_t Deformable::bytes() const {
  return kLeastBytes + kBytesAVertex * std::ssize(body_.model.vertices) +
         kBytesAnElement * std::ssize(body_.model.elements);
}

double Deformable::work() const {
  const deform::Structure& structure = body_.structure;
  const deform::Scheme& scheme = body_.params.scheme;
  const double each =
      scheme.method == deform::Method::kImplicit ? kImplicitWork : scheme.iterations;
  const double constraints = static_cast<double>(structure.constraints()) +
                             kTetWork * static_cast<double>(structure.tet_colours.size());
  return scheme.substep_hz *
         (each * constraints + kVertexWork * static_cast<double>(body_.model.vertices.size()));
}

absl::StatusOr<int> Deformable::FindPin(const std::string& name) const {
  std::vector<std::string> named = pins_.names();
  const auto found = std::ranges::find(named, name);
  if (!name.empty() && found != named.end()) return found - named.begin();
  std::erase(named, "");
  return absl::NotFoundError(
      absl::StrFormat("%s has no pin \"%.64s\"; those with names are: %.200s", this->name(), name,
                      named.empty() ? "none" : absl::StrJoin(named, ", ")));
}

// With no velocity of its own, one that hangs from a single body starts with that one's.
absl::Status Deformable::Mount(
    const std::string& owner, double time_s,
    absl::FunctionRef<absl::StatusOr<BodyState>(const std::string&)> find) {
  BodyState carrier;
  for (int pin = 0; pin < std::ssize(pin_bodies_); ++pin) {
    if (pin_bodies_[pin].empty()) continue;
    const absl::StatusOr<BodyState> found = find(pin_bodies_[pin]);
    LW_RETURN_IF_ERROR(Within("a pin's ", found.status()));
    carrier = *found;
    pins_.Mount(pin, owner, pin_bodies_[pin], carrier, time_s);
  }
  if (pin_bodies_.empty() || pin_bodies_[0].empty() || !pins_.AllRideWith(0) ||
      saved_.description().has_velocity_mps())
    return absl::OkStatus();
  deform::Jump{{carrier.pose}, carrier}.Carry(body_.model);
  return absl::OkStatus();
}

// Hands let go of what jumps away.
void Deformable::MovePin(int pin, const Move& move, double time_s) {
  if (pins_.Apply(pin, move, time_s)) saved_.clear_hands();
}

void Deformable::JumpWithBodies(const Tick& tick, double time_s) {
  if (pins_.JumpWithBodies(tick, time_s)) saved_.clear_hands();
}

absl::StatusOr<Hand> Deformable::ReadGrab(const v1::Grab& given, const std::string& owner,
                                          double time_s) const {
  Hand hand;
  hand.set_owner(owner);
  if (!given.has_target_m()) return hand;
  const std::vector<int>& shown = body_.structure.shown;
  LW_RETURN_IF_ERROR(
      InRange("vertex", given.vertex(), 0, static_cast<double>(shown.size() - 1)).status());
  LW_ASSIGN_OR_RETURN(const Vec3d target_m, Finite("target_m", given.target_m()));
  double force_n = kGrabWeights * kEarthMps2 * body_.structure.mass_kg, lifetime_s = kGrabS;
  LW_RETURN_IF_ERROR(
      ReadOptional("force_n", given.has_force_n(), given.force_n(), 1e-6, kMostGrabN, force_n));
  LW_RETURN_IF_ERROR(
      ReadOptional("lifetime_s", given.has_lifetime_s(), given.lifetime_s(), 0, 3600, lifetime_s));
  hand.set_vertex(shown[given.vertex()]);
  Assign(target_m, *hand.mutable_target_m());
  const auto own = std::ranges::find(saved_.hands(), owner, &Hand::owner);
  const bool holds = own != saved_.hands().end() && own->vertex() == hand.vertex();
  Assign(holds
             ? VectorOf(own->at_m())
             : body_.model.origin_m + Cast<double>(body_.model.vertices[hand.vertex()].position_m),
         *hand.mutable_at_m());
  hand.set_force_n(force_n);
  hand.set_until_s(time_s + lifetime_s);
  return hand;
}

void Deformable::Grab(const Hand& hand) {
  auto& hands = *saved_.mutable_hands();
  const auto own = std::ranges::find(hands, hand.owner(), &Hand::owner);
  if (own != hands.end()) hands.erase(own);
  if (hand.force_n() > 0) *hands.Add() = hand;
}

bool Deformable::IsHeldBy(const std::string& owner) const {
  return std::ranges::count(saved_.hands(), owner, &Hand::owner) > 0;
}

void Deformable::FollowHands(double time_s, double step_s) {
  auto& hands = *saved_.mutable_hands();
  body_.hands.clear();
  for (auto hand = hands.begin(); hand != hands.end();) {
    if (hand->until_s() <= time_s + 1e-6) {
      hand = hands.erase(hand);
      continue;
    }
    const Vec3d at_m = VectorOf(hand->at_m()), gap_m = VectorOf(hand->target_m()) - at_m;
    const Vec3d velocity_mps = Normalized(gap_m) * std::min(kHandPerS * Length(gap_m), kHandMps);
    body_.hands.push_back({static_cast<int>(hand->vertex()), at_m, hand->force_n(), velocity_mps});
    Assign(at_m + velocity_mps * step_s, *hand->mutable_at_m());
    ++hand;
  }
}

void Deformable::BeginMove() {
  began_m_.clear();
  for (const deform::Vertex& vertex : body_.model.vertices)
    began_m_.push_back(body_.model.origin_m + Cast<double>(vertex.position_m));
}

// A vertex that a tear has made, or that a pin has carried far off, is taken to have stood still.
WetCloth Deformable::AsCloth() const {
  const deform::Model& model = body_.model;
  WetCloth cloth{.id = id(), .bounds_m = model.bounds()};
  for (const deform::Element& face : model.elements)
    cloth.triangles.push_back({face[0], face[1], face[2]});
  for (size_t index = 0; index < model.vertices.size(); ++index) {
    const Vec3d place_m = model.origin_m + Cast<double>(model.vertices[index].position_m);
    const bool followed =
        index < began_m_.size() && Length(place_m - began_m_[index]) < kLongestMoveM;
    const Vec3d from_m = followed ? began_m_[index] : place_m;
    cloth.places_m.push_back(place_m);
    cloth.moves_m.push_back(Cast<float>(place_m - from_m));
    cloth.bounds_m = cloth.bounds_m.With(from_m);
  }
  return cloth;
}

v1::DeformableInfo Deformable::Info() const {
  v1::DeformableInfo info;
  info.set_id(id());
  info.set_name(name());
  info.set_kind(static_cast<v1::DeformableKind>(v1::DEFORMABLE_KIND_CLOTH +
                                                int{saved_.description().kind_case()} -
                                                int{v1::Deformable::kCloth}));
  info.set_radius_m(body_.params.radius_m);
  info.set_topology(body_.tears);
  return info;
}

std::shared_ptr<const deform::Topology> Deformable::Topology() {
  const deform::Model& model = body_.model;
  const auto rounded = [](const Vec3d& v) {
    return Cast<int>(Vec3d{std::round(v.x), std::round(v.y), std::round(v.z)});
  };
  const Vec3i base = rounded(model.origin_m / deform::kBaseStepM);
  if (topology_ != nullptr && topology_tears_ == body_.tears && topology_->base == base)
    return topology_;
  deform::Topology topology{base, std::min(model.corners, 3)};
  std::vector<uint32_t> numbers(model.vertices.size());
  for (const int vertex : body_.structure.shown) {
    numbers[vertex] = topology.rests.size();
    topology.rests.push_back(
        rounded(Cast<double>(model.vertices[vertex].rest_m) / deform::kRestStepM));
  }
  for (const deform::Element& face : body_.structure.skin) {
    for (int corner = 0; corner < topology.corners; ++corner)
      topology.indices.push_back(numbers[face[corner]]);
  }
  topology_tears_ = body_.tears;
  return topology_ = std::make_shared<const deform::Topology>(std::move(topology));
}

std::vector<Vec3d> Deformable::ShownPlaces() const {
  std::vector<Vec3d> places_m(body_.structure.shown.size());
  std::ranges::transform(body_.structure.shown, places_m.begin(), [&](int vertex) {
    return body_.model.origin_m + Cast<double>(body_.model.vertices[vertex].position_m);
  });
  return places_m;
}

v1::DeformableReport Deformable::Report(bool with_vertices) const {
  v1::DeformableReport report;
  *report.mutable_info() = Info();
  const Bounds bounds = body_.model.bounds();
  Assign(bounds.low, *report.mutable_low_m());
  Assign(bounds.high, *report.mutable_high_m());
  report.set_vertices(body_.structure.shown.size());
  report.set_constraints(body_.structure.constraints());
  report.set_substep_hz(body_.params.scheme.substep_hz);
  report.mutable_loads()->Add(loads().begin(), loads().end());
  for (const Vec3d& place_m : with_vertices ? ShownPlaces() : std::vector<Vec3d>()) {
    for (int axis = 0; axis < 3; ++axis) report.add_vertices_m(place_m[axis]);
  }
  return report;
}

Deformable::Saved Deformable::Save(std::span<const LiquidLoad> liquid_loads,
                                   std::span<float> floats) const {
  Saved saved = saved_;
  for (const auto& [force_n, added_kg] : liquid_loads) {
    for (const float value : {force_n.x, force_n.y, force_n.z, added_kg})
      saved.add_liquid_loads(value);
  }
  saved.set_blast_s(body_.blast_s);
  for (int part = 0; body_.blast_s > 0 && part < kBlastParts; ++part)
    saved.add_blast_mps(body_.blast_mps[part / 3][part % 3]);
  pins_.Save(*saved.mutable_pins());
  saved.set_tears(body_.tears);
  Assign(body_.model.origin_m, *saved.mutable_origin_m());
  deform::Store(body_.model, floats);
  return saved;
}

bool Deformable::Restore(const Saved& saved, std::span<const float> floats) {
  deform::Model& model = body_.model;
  const auto is_hand = [&](const Hand& hand) {
    return hand.vertex() < model.vertices.size() &&
           Length(VectorOf(hand.target_m())) + Length(VectorOf(hand.at_m())) <= 2e12 &&
           hand.force_n() > 0 && hand.force_n() < 1e15;
  };
  const auto is_tame = [](float value) { return Abs(value) < 1e15f; };
  if (!(saved.blast_s() >= 0 && saved.blast_s() < 1) || saved.blast_mps_size() > kBlastParts ||
      !std::ranges::all_of(saved.blast_mps(), is_tame) || !pins_.Restore(saved.pins()) ||
      !(Length(VectorOf(saved.origin_m())) < 1e10) || !deform::Load(floats, model) ||
      !std::ranges::all_of(saved.hands(), is_hand) || saved.liquid_loads_size() % 4 != 0 ||
      !std::ranges::all_of(saved.liquid_loads(), is_tame))
    return false;
  saved_ = saved;
  saved_.clear_pins();
  saved_.clear_blast_mps();
  body_.blast_s = saved.blast_s();
  for (int part = 0; part < saved.blast_mps_size(); ++part)
    body_.blast_mps[part / 3][part % 3] = saved.blast_mps(part);
  saved_.clear_liquid_loads();
  const auto& values = saved.liquid_loads();
  for (int at = 0; at < values.size(); at += 4)
    body_.liquid_loads.push_back(
        {{values[at], values[at + 1], values[at + 2]}, Abs(values[at + 3])});
  model.origin_m = VectorOf(saved.origin_m());
  body_.tears = saved.tears();
  body_.structure = deform::Structure(model, body_.params);
  return true;
}

// What has pins is buried if they are. Otherwise all of it counts.
double Deformable::FollowGround(const Terrain& terrain, double rise_m) {
  deform::Model& model = body_.model;
  if (!pins_.AllUnmoved()) return 0;
  if (model.pins.empty() || !saved_.description().above_ground() || Abs(rise_m) < 1e-6) rise_m = 0;
  for (int lift = 0; lift < kMostLifts; ++lift) {
    double depth_m = 0;
    for (const deform::Vertex& vertex : model.vertices) {
      if (model.pins.empty() || vertex.pin >= 0)
        depth_m =
            std::max(depth_m, DepthOf(terrain, model.origin_m + Cast<double>(vertex.position_m) +
                                                   Vec3d{0, 0, rise_m}));
    }
    if (depth_m == 0) break;
    rise_m += depth_m;
  }
  if (rise_m == 0) return 0;
  model.origin_m.z += rise_m;
  pins_.Raise(rise_m);
  saved_.clear_hands();
  return rise_m;
}

void Deformable::Calm() {
  for (deform::Vertex& vertex : body_.model.vertices) vertex.velocity_mps = {};
  pins_.ForgetImpulses();
  saved_.clear_hands();
  body_.sound = true;
}

}  // namespace leeward
