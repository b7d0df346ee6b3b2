#include "kernels/bodies/loads.h"

#include <array>
#include <memory_resource>
#include <numbers>

#include "kernels/bodies/resistance.h"
#include "kernels/bodies/upstream.h"
#include "kernels/water/gravity.h"

namespace leeward {
namespace {

// A dam reads the levels this many river cells from its faces, on this many strips in all.
constexpr double kClearOfDamCells = 1.5;
constexpr int kMostStrips = 96;
constexpr Vec3d kUp{0, 0, 1};

// The share of an even column that is under the water.
double WetShare(const WaterPoint& water, double middle_m, double height_m) {
  if (water.kind == WaterKind::kNone) return 0;
  return Clamp((water.height_m - middle_m) / std::max(height_m, 1e-6) + 0.5, 0.0, 1.0);
}

// Points that are gathered from all bodies, and then answered in the same order.
template <class Answer>
struct Queries {
  explicit Queries(std::pmr::memory_resource* memory, size_t room)
      : points_m(memory), answers(memory) {
    points_m.reserve(room);
  }
  std::span<Answer> Room() {
    answers.resize(points_m.size());
    return answers;
  }
  const Answer& Next() { return answers[taken++]; }

  std::pmr::vector<Vec3d> points_m;
  std::pmr::vector<Answer> answers;
  size_t taken = 0;
};

// An upright strip through a dam, with water on either side.
struct Strip {
  Vec3d middle_m, normal;
  double width_m = 0, low_m = 0, high_m = 0;
};

// One body's way through the two rounds of queries. The first finds which way the flow comes, and
// the second what it meets.
class Immersion {
 public:
  Immersion(const LoadRequest& request, const Media& media)
      : request_(request),
        model_(*request.model),
        state_(request.state),
        media_(media),
        up_(state_.pose.Unturned(kUp)),
        is_door_(request.door && Rests(model_, state_)) {}

  void AskHere(Queries<Media::Air>& airs, Queries<WaterPoint>& waters) {
    const Vec3d& origin_m = state_.pose.position_m;
    airs.points_m.push_back(model_.foils.empty() ? origin_m : PlaceOf(LargestFoil().centre_m));
    airs.points_m.push_back(Overhead(origin_m, model_.reach_m));
    first_water_ = waters.points_m.size();
    ForEachPlace([&](const Vec3f& own_m) { waters.points_m.push_back(PlaceOf(own_m)); });
  }

  void AskUpstream(Queries<Media::Air>& here, std::span<const WaterPoint> waters_here,
                   Queries<Media::Air>& airs, Queries<WaterPoint>& waters, Queries<float>& ripples,
                   std::pmr::vector<Strip>& strips) {
    waters_ = waters_here.subspan(first_water_, request_.probes.size() + model_.foils.size());
    air_here_ = here.Next();
    const Vec3d way_m = WayToWind(here.Next());
    if (!request_.probes.empty()) airs.points_m.push_back(state_.pose.position_m + way_m);
    for (size_t foil = 0; foil < model_.foils.size(); ++foil) {
      if (WetShareOf(foil) < 1)
        airs.points_m.push_back(PlaceOf(model_.foils[foil].centre_m) + way_m);
    }

    const auto wet = std::ranges::max_element(waters_, {}, &WaterPoint::depth_m);
    if (wet == waters_.end() || wet->kind == WaterKind::kNone) return;
    deepest_ = &*wet;
    const Vec3d through_mps = state_.velocity_mps - Cast<double>(wet->velocity_mps);
    reads_ripples_ = media_.ripple_cell_m > 0 && !request_.probes.empty();
    const Vec3d ahead_m = (model_.felt_by & kRipplesBit) != 0
                              ? WayAhead(through_mps, model_.solid_reach_m, media_.ripple_cell_m)
                              : Vec3d{};
    for (const Probe& probe : request_.probes.first(reads_ripples_ ? request_.probes.size() : 0))
      ripples.points_m.push_back(PlaceOf(probe.centre_m) + ahead_m);

    if (wet->kind != WaterKind::kRiver || (model_.felt_by & kRiverBit) == 0) return;
    AddStrips(strips, waters);
    reads_current_ = strips_ == 0;
    if (!reads_current_) return;
    waters.points_m.push_back(state_.pose.position_m);
    waters.points_m.push_back(state_.pose.position_m + WayAhead(through_mps,
                                                                model_.solid_reach_m / 2,
                                                                media_.river_cell_m / 2));
  }

  BodyLoads Finish(Queries<Media::Air>& airs, Queries<WaterPoint>& waters, Queries<float>& ripples,
                   std::span<const Strip>& strips) {
    if (reads_current_) {
      const WaterPoint &here = waters.Next(), &ahead = waters.Next();
      if (here.kind == WaterKind::kRiver && ahead.kind == WaterKind::kRiver)
        current_change_mps_ = Cast<double>(ahead.velocity_mps - here.velocity_mps);
    }
    for (const Strip& strip : strips.first(strips_)) {
      const WaterPoint &behind = waters.Next(), &before = waters.Next();
      AddThrust(strip, behind, before);
    }
    strips = strips.subspan(strips_);

    const Vec3d wind_mps = request_.probes.empty() ? Vec3d{} : WindOf(airs.Next());
    auto water = waters_.begin();
    for (const Probe& probe : request_.probes) {
      WaterPoint raised = *water++;
      if (reads_ripples_) raised.Add({ripples.Next()});
      AddProbe(probe, raised, wind_mps);
    }
    for (size_t foil = 0; foil < model_.foils.size(); ++foil)
      AddFoil(foil, *water++, WetShareOf(foil) < 1 ? WindOf(airs.Next()) : Vec3d{});
    for (const Rotor& rotor : model_.rotors)
      Push(loads_.air, Cast<double>(rotor.force_n()), Cast<double>(rotor.centre_m));
    if (is_door_) loads_.air = loads_.air + request_.door.value_or(Wrench{});
    if (request_.step_s > 0 && model_.mass_kg > 0) MakeImplicit();
    return loads_;
  }

 private:
  Vec3d PlaceOf(const Vec3f& own_m) const { return state_.pose.ToWorld(Cast<double>(own_m)); }
  // In the body's axes, at a place in those.
  Vec3d Relative(const Vec3d& flow_mps, const Vec3f& own_m) const {
    return state_.pose.Unturned(flow_mps - state_.VelocityAt(PlaceOf(own_m)));
  }
  void Push(Wrench& load, const Vec3d& own_n, const Vec3d& own_m) const {
    load.Add(Rotate(state_.pose.turn, own_n), Rotate(state_.pose.turn, own_m));
  }
  template <class Use>
  void ForEachPlace(const Use& use) const {
    for (const Probe& probe : request_.probes) use(probe.centre_m);
    for (const Foil& foil : model_.foils) use(foil.centre_m);
  }
  const Foil& LargestFoil() const {
    return *std::ranges::max_element(model_.foils, {}, &Foil::area_m2);
  }
  Vec3d WindOf(const Media::Air& air) const {
    return Cast<double>((air.cell_m > 0 || air_here_.cell_m == 0 ? air : air_here_).velocity_mps);
  }

  Vec3d WayToWind(const Media::Air& overhead) const {
    const double cell_m = air_here_.cell_m > 0 ? air_here_.cell_m : overhead.cell_m;
    if ((model_.felt_by & kWindBit) == 0 || cell_m == 0) return {};
    double area_m2 = 0;
    for (const SolidPart& solid : model_.solids) area_m2 += solid.shape.AreaSeenAlong({0, 1, 0});
    for (const Foil& foil : model_.foils) area_m2 += foil.area_m2;
    for (const Rotor& rotor : model_.rotors) area_m2 += 4 * rotor.radius_m * rotor.radius_m;
    const auto relative = [&](const Media::Air& air) {
      return air.cell_m > 0 ? Cast<double>(air.velocity_mps) - state_.velocity_mps : Vec3d{};
    };
    return WayUpwind(relative(air_here_), relative(overhead), model_.reach_m, area_m2, cell_m);
  }

  // Across each solid that stands on the bed, and is at least a cell wide.
  void AddStrips(std::pmr::vector<Strip>& strips, Queries<WaterPoint>& waters) {
    if (Length(state_.velocity_mps) > kFastestDamMps || request_.probes.empty()) return;
    const double cell_m = media_.river_cell_m, bed_m = deepest_->height_m - deepest_->depth_m;
    const int most = kMostStrips / static_cast<int>(model_.solids.size());
    const Quaternionf turn = Narrowed(state_.pose.turn);
    for (const SolidPart& solid : model_.solids) {
      const Vec3d centre_m = PlaceOf(solid.centre_m);
      const Quaternionf rotation = turn * solid.rotation;
      const Bounds bounds = solid.shape.BoundsAt(centre_m, rotation);
      std::array<Vec3d, 3> halves_m;
      for (int axis = 0; axis < 3; ++axis) {
        Vec3f half_m;
        half_m[axis] = solid.shape.HalfExtents()[axis];
        halves_m[axis] = Cast<double>(Rotate(rotation, half_m));
        halves_m[axis].z = 0;
      }
      std::ranges::sort(halves_m, {}, [](const Vec3d& half_m) { return -Length(half_m); });
      const double width_m = 2 * Length(halves_m[0]);
      if (bounds.low.z > bed_m + kDamGapM || width_m < cell_m) continue;
      const Vec3d normal = Cross(kUp, Normalized(halves_m[0]));
      const double clear_m =
          Abs(Dot(halves_m[1], normal)) + Abs(Dot(halves_m[2], normal)) + kClearOfDamCells * cell_m;
      const int count = std::min(static_cast<int>(std::ceil(4 * width_m / cell_m)), most);
      for (int i = 0; i < count; ++i, ++strips_) {
        const Vec3d middle_m = centre_m + halves_m[0] * ((2 * i + 1.0) / count - 1);
        strips.push_back(
            {middle_m, normal, OwnShareOf(solid) * width_m / count, bounds.low.z, bounds.high.z});
        waters.points_m.push_back(middle_m - normal * clear_m);
        waters.points_m.push_back(middle_m + normal * clear_m);
      }
    }
  }

  // What no earlier part overlaps.
  double OwnShareOf(const SolidPart& solid) const {
    double own_m3 = 0, whole_m3 = 0;
    for (const Probe& probe : request_.probes)
      own_m3 += probe.part == solid.part ? probe.volume_m3 : 0;
    for (const SolidPart& other : model_.solids)
      whole_m3 += other.part == solid.part ? other.shape.Volume() : 0;
    return own_m3 / whole_m3;
  }

  // The pressure under a level η is ρ g (η - z).
  void AddThrust(const Strip& strip, const WaterPoint& behind, const WaterPoint& before) {
    double bed_m = 0, wet_sides = 0;
    for (const WaterPoint* water : {&behind, &before}) {
      bed_m += water->height_m - water->depth_m;
      wet_sides += water->kind != WaterKind::kNone ? 1 : 0;
    }
    for (const auto& [water, sign] : {std::pair(&behind, 1.0), {&before, -1.0}}) {
      if (water->kind == WaterKind::kNone) continue;
      const double deep_m = water->height_m - std::max(strip.low_m, bed_m / wet_sides);
      const double shallow_m = std::max(water->height_m - strip.high_m, 0.0);
      if (deep_m <= shallow_m) continue;
      const double area = (deep_m * deep_m - shallow_m * shallow_m) / 2;
      const double moment = (std::pow(deep_m, 3) - std::pow(shallow_m, 3)) / 3;
      const Vec3d at_m{strip.middle_m.x, strip.middle_m.y, water->height_m - moment / area};
      loads_.water.Add(strip.normal * (sign * kFreshKgm3 * kGravity * area * strip.width_m),
                       at_m - state_.pose.position_m);
    }
  }

  void AddDrag(Wrench& load, const Probe& probe, const Vec3d& own_m, const Vec3d& slip_mps,
               double density_kgm3) {
    for (int axis = 0; axis < 3; ++axis) {
      Vec3d along;
      along[axis] = 1;
      const double factor = density_kgm3 / 2 * probe.drag_m2[axis];
      Push(load, along * (factor * Length(slip_mps) * slip_mps[axis]), own_m);
      resistance_.Add(own_m, along, factor * (Length(slip_mps) + Abs(slip_mps[axis])));
      resistance_.quadratic[axis] += factor;
    }
  }

  // Buoyancy is along the surface's normal, as the pressure gradient under a wave is.
  void AddProbe(const Probe& probe, const WaterPoint& water, const Vec3d& wind_mps) {
    const Vec3d centre_m = Cast<double>(probe.centre_m);
    const Vec3f up = Cast<float>(up_);
    const double height_m = Length(
        Vec3f{Dot(probe.edges_m[0], up), Dot(probe.edges_m[1], up), Dot(probe.edges_m[2], up)});
    const double wet = WetShare(water, PlaceOf(probe.centre_m).z, height_m);
    if (!is_door_)
      AddDrag(loads_.air, probe, centre_m, Relative(wind_mps, probe.centre_m),
              kAirKgm3 * (1 - wet));
    if (wet == 0 || water.kind == WaterKind::kLiquid) return;

    const double density_kgm3 = DensityOf(water),
                 lift_n = density_kgm3 * kGravity * probe.volume_m3;
    const Vec3d at_m = centre_m - up_ * ((1 - wet) * height_m / 2);
    const Vec3d normal = strips_ > 0 ? kUp : Vec3d{-water.slope_x, -water.slope_y, 1};
    Push(loads_.water, state_.pose.Unturned(normal) * (wet * lift_n), at_m);
    loads_.submerged_m3 += wet * probe.volume_m3;

    const Vec3d slip_mps =
        Relative(Cast<double>(water.velocity_mps) + current_change_mps_, probe.centre_m);
    AddDrag(loads_.water, probe, at_m, slip_mps, density_kgm3 * wet);
    if (wet == 1) return;
    // It makes waves by its waterline's area, whatever its draft. An implicit step also has the
    // buoyancy of the draft at its end.
    const double step_s = model_.mass_kg > 0 ? request_.step_s : 0;
    const double damping =
        (density_kgm3 / 2 * kHeaveDampingMps * probe.volume_m3 + step_s * lift_n) / height_m;
    Push(loads_.water, up_ * (damping * Dot(slip_mps, up_)), at_m);
    resistance_.Add(at_m, up_, damping);
  }

  double WetShareOf(size_t index) const {
    const Foil& foil = model_.foils[index];
    const Vec3f up = Rotate(Conjugate(foil.rotation), Cast<float>(up_));
    return WetShare(waters_[request_.probes.size() + index], PlaceOf(foil.centre_m).z,
                    std::hypot(up.z * foil.height_m(), up.x * foil.area_m2 / foil.height_m()));
  }

  void AddFoil(size_t index, const WaterPoint& water, const Vec3d& wind_mps) {
    const Foil& foil = model_.foils[index];
    const double wet = WetShareOf(index);
    const Vec3d centre_m = Cast<double>(foil.centre_m);
    const auto add = [&](Wrench& load, const Vec3d& flow_mps, double density_kgm3) {
      const Vec3d slip_mps = Relative(flow_mps, foil.centre_m);
      const Vec3d force_n =
          Cast<double>(foil.ForceIn(Cast<float>(slip_mps), static_cast<float>(density_kgm3)));
      Push(load, force_n, centre_m);
      resistance_.Add(centre_m, Cast<double>(Rotate(foil.rotation, Vec3f{0, 1, 0})),
                      std::numbers::pi * density_kgm3 * foil.area_m2 * Length(slip_mps));
      return force_n;
    };
    const Vec3d in_air_n = wet < 1 ? add(loads_.air, wind_mps, kAirKgm3 * (1 - wet)) : Vec3d{};
    if (!request_.on_foils_n.empty())
      request_.on_foils_n[index] = Cast<float>(Rotate(state_.pose.turn, in_air_n));
    if (wet > 0)
      add(loads_.water, Cast<double>(water.velocity_mps) + current_change_mps_,
          DensityOf(water) * wet);
  }

  // As if its mass were spread evenly through its solids.
  Vec3d Spread() const {
    Vec3d spread;
    double volume_m3 = 0;
    for (const Probe& probe : request_.probes) {
      Vec3d squares = Squares(Cast<double>(probe.centre_m));
      for (const Vec3f& edge_m : probe.edges_m) squares += Squares(Cast<double>(edge_m)) / 12.0;
      spread += squares * double{probe.volume_m3};
      volume_m3 += probe.volume_m3;
    }
    const double usual = model_.reach_m * model_.reach_m / 10;
    return volume_m3 > 0 ? spread / volume_m3 : Vec3d{usual, usual, usual};
  }

  void MakeImplicit() {
    const Wrench net = loads_.air + loads_.water + request_.others +
                       Wrench{kUp * (-model_.mass_kg * double{kGravity})};
    const Wrench change = resistance_.ImplicitChange(net.Turned(Conjugate(state_.pose.turn)),
                                                     model_.mass_kg, Spread(), request_.step_s);
    Wrench& load = loads_.submerged_m3 > 0 ? loads_.water : loads_.air;
    load = load + change.Turned(state_.pose.turn);
  }

  const LoadRequest& request_;
  const BodyModel& model_;
  const BodyState& state_;
  const Media& media_;
  const Vec3d up_;  // In the body's axes.
  const bool is_door_;

  size_t first_water_ = 0;
  std::span<const WaterPoint> waters_;  // At its probes, and then at its foils.
  const WaterPoint* deepest_ = nullptr;
  Media::Air air_here_;
  bool reads_ripples_ = false, reads_current_ = false;
  size_t strips_ = 0;
  Vec3d current_change_mps_;  // From the river that it has dragged along to that which it meets.
  Resistance resistance_;
  BodyLoads loads_;
};

}  // namespace

void FindLoads(std::span<const LoadRequest> requests, const Media& media,
               std::span<BodyLoads> loads) {
  std::array<std::byte, 40'000> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::vector<Immersion> bodies(&memory);
  bodies.reserve(requests.size());
  for (const LoadRequest& request : requests) bodies.emplace_back(request, media);

  Queries<Media::Air> airs_here(&memory, 2), airs(&memory, 1 + kMostParts);
  Queries<WaterPoint> waters_here(&memory, kMostProbes + kMostParts);
  for (Immersion& body : bodies) body.AskHere(airs_here, waters_here);
  media.AirAt(airs_here.points_m, airs_here.Room());
  media.WaterAt(waters_here.points_m, waters_here.Room());

  Queries<WaterPoint> waters(&memory, size_t{2} * kMostStrips);
  Queries<float> ripples(&memory, kMostProbes);
  std::pmr::vector<Strip> strips(&memory);
  strips.reserve(kMostStrips);
  for (Immersion& body : bodies)
    body.AskUpstream(airs_here, waters_here.answers, airs, waters, ripples, strips);
  media.AirAt(airs.points_m, airs.Room());
  if (!waters.points_m.empty()) media.WaterAt(waters.points_m, waters.Room());
  if (!ripples.points_m.empty()) media.RipplesAt(ripples.points_m, ripples.Room());

  std::span<const Strip> left = strips;
  for (size_t index = 0; index < bodies.size(); ++index)
    loads[index] = bodies[index].Finish(airs, waters, ripples, left);
}

}  // namespace leeward
