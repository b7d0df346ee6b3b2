#include "server/layers/deformables/airflow.h"

#include "kernels/bodies/upstream.h"

namespace leeward {
namespace {

constexpr int kCorners = 8;
// Of a cell's face. Less cloth than this, or less force than that would bear, slows the wind by
// about a hundredth.
constexpr double kSlightShare = 0.04, kSlightestN = 0.01;

double ClothAreaOf(const deform::Body& body) {
  return body.model.corners == 3 ? body.structure.mass_kg / body.params.density : 0;
}

Vec3d VelocityOf(const deform::Model& model, double time_s) {
  Vec3d sum_mps;
  for (const Motion& pin : model.pins) {
    if (pin.MovesAt(time_s - 1e-6)) sum_mps += pin.velocity_mps;
  }
  if (!model.pins.empty()) return sum_mps / static_cast<double>(model.pins.size());
  for (const deform::Vertex& vertex : model.vertices) sum_mps += Cast<double>(vertex.velocity_mps);
  return sum_mps / static_cast<double>(model.vertices.size());
}

// The end of a way, or half a cell short of the first wall, hedge or hill on it.
Vec3d EndInOpen(const StaticScene& scene, const Vec3d& from_m, const Vec3d& way_m, double cell_m) {
  constexpr int kHalvings = 4;
  const auto is_open = [&](double share) {
    const Vec3d to_m = from_m + way_m * share;
    return !scene.Blocks(from_m, to_m) && scene.solids.Resistance(from_m, to_m) == 0;
  };
  if (is_open(1)) return from_m + way_m;
  double share = 0;
  for (int halving = 1; halving <= kHalvings; ++halving) {
    if (const double further = share + std::ldexp(1.0, -halving); is_open(further)) share = further;
  }
  return from_m + Normalized(way_m) * std::max(share * Length(way_m) - cell_m / 2, 0.0);
}

Vec3d MeanWindOf(std::span<const WindPoint> corners) {
  Vec3f sum_mps;
  for (const WindPoint& corner : corners.first(kCorners)) sum_mps += corner.mean_mps;
  return Cast<double>(sum_mps) / double{kCorners};
}

// Cloth takes no more than half from the wind at its corners. So if nothing carries it, a greater
// difference is something else's shelter, which the way upwind has left.
void TakeWinds(std::span<const WindPoint> upwind, const Vec3d& here_mps, const Vec3d& velocity_mps,
               bool carried, deform::Body& body) {
  const double most_mps = Length(here_mps - velocity_mps),
               gain_mps = Length(MeanWindOf(upwind) - here_mps);
  const auto share = static_cast<float>(carried || gain_mps <= most_mps ? 1 : most_mps / gain_mps);
  for (int corner = 0; corner < kCorners; ++corner) {
    Vec3f& wind_mps = body.winds_mps[corner];
    if (upwind[corner].cell_m > 0) wind_mps += (upwind[corner].gusty_mps - wind_mps) * share;
  }
}

}  // namespace

double Airflow::Disturbance::DistanceTo(const Vec3d& point_m) const {
  return shape.Distance(Rotate(Conjugate(rotation), Cast<float>(point_m - centre_m)));
}

Airflow::Airflow(const Tick& tick, const Deformables& list, const StaticScene& scene, double time_s)
    : tick_(tick), scene_(scene) {
  for (const std::unique_ptr<Deformable>& each : list) {
    deform::Body& body = each->body();
    if (body.params.drag == 0 || !tick.fields.has_wind()) continue;
    body.wind_box = body.model.bounds();
    readers_.push_back(
        {each.get(), VelocityOf(body.model, time_s), body.wind_box, ClothAreaOf(body)});
  }
  if (readers_.empty()) return;
  ListDisturbances();
  std::vector<Vec3d> points_m;
  for (Reader& reader : readers_) {
    AddCarriers(reader);
    for (int corner = 0; corner < kCorners; ++corner)
      points_m.push_back(deform::CornerOf(reader.deformable->body().wind_box, corner));
    points_m.push_back(Overhead(reader.zone.Centre(), Length(reader.zone.HalfSize())));
  }
  const std::vector<WindPoint> here = tick.fields.WindAt(points_m, tick.world_time_s);

  points_m.clear();
  std::vector<const Reader*> moved;
  for (size_t index = 0; index < readers_.size(); ++index) {
    Reader& reader = readers_[index];
    const std::span own = std::span(here).subspan(index * (kCorners + 1), kCorners + 1);
    std::ranges::transform(own.first(kCorners), reader.deformable->body().winds_mps.begin(),
                           &WindPoint::gusty_mps);
    reader.cell_m = std::ranges::max(own.first(kCorners), {}, &WindPoint::cell_m).cell_m;
    reader.wind_mps = MeanWindOf(own);
    if (AddPointsUpwind(reader, own.back(), points_m)) moved.push_back(&reader);
  }
  const std::vector<WindPoint> upwind = tick.fields.WindAt(points_m, tick.world_time_s);
  for (size_t index = 0; index < moved.size(); ++index)
    TakeWinds(std::span(upwind).subspan(index * kCorners, kCorners), moved[index]->wind_mps,
              moved[index]->velocity_mps, moved[index]->carried, moved[index]->deformable->body());
}

// Those that are far from every deformable are left out at little cost.
void Airflow::ListDisturbances() {
  using Kind = Disturbance::Kind;
  constexpr double kFarM = 200;
  constexpr size_t kInLeaf = 4;
  Bounds all = readers_[0].zone;
  for (const Reader& reader : readers_) all = all.With(reader.zone.low).With(reader.zone.high);
  std::vector<BoundsTree::Item> items;
  const auto add = [&](const Disturbance& one) {
    const Bounds bounds = Bounds{one.centre_m, one.centre_m}.Grown(one.shape.Reach());
    if (!bounds.Grown(kFarM).Overlaps(all)) return;
    items.push_back({bounds, static_cast<uint32_t>(disturbances_.size())});
    disturbances_.push_back(one);
  };
  for (const Emitter& emitter : tick_.influences.wind_emitters) {
    using enum EmitterKind;
    if (emitter.kind == kDetail) continue;
    const Kind kind = emitter.kind == kCollider                            ? Kind::kCollider
                      : emitter.kind == kActuator || emitter.kind == kWake ? Kind::kShadow
                                                                           : Kind::kFan;
    add({emitter.shape, emitter.centre_m(), emitter.rotation, kind, emitter.velocity_mps});
  }
  for (const Collider& collider : tick_.influences.colliders) {
    const VolumeEmitter& part = collider.part;
    if ((collider.felt_by & kWindBit) != 0)
      add({part.shape, part.centre, part.rotation, Kind::kCollider, part.velocity});
  }
  for (const Reader& reader : readers_) {
    if (reader.area_m2 == 0) continue;
    add({.shape = Shape::Box(Cast<float>(reader.zone.HalfSize() * 2.0)),
         .centre_m = reader.zone.Centre(),
         .area_m2 = reader.area_m2});
  }
  if (!items.empty()) tree_ = BoundsTree(std::move(items), kInLeaf);
}

std::vector<uint32_t> Airflow::DisturbancesIn(const Bounds& bounds) const {
  std::vector<uint32_t> found;
  tree_.ForEach(bounds, [&](uint32_t index) { found.push_back(index); });
  return found;
}

// A collider that no pin names carries it too, if it moves with the pins and is around, under or
// over it. One that only stands beside it is a wall.
void Airflow::AddCarriers(Reader& reader) const {
  constexpr Vec3d kAdjoiningM{0.5, 0.5, 2};
  constexpr double kSameMps = 0.5, kSameShare = 0.2;
  const auto add = [&](const Shape& shape, const Bounds& bounds) {
    reader.zone = reader.zone.With(bounds.low).With(bounds.high);
    reader.area_m2 += shape.AreaSeenAlong({0, 1, 0});
    reader.carried = true;
  };
  const deform::Body& body = reader.deformable->body();
  for (const RigidBody* carrier : reader.deformable->pins().CarriersIn(tick_.scene)) {
    if ((carrier->model().felt_by & kWindBit) == 0) continue;
    const Pose pose = carrier->At(tick_.time_s).pose;
    const auto add_part = [&](const auto& part, const Shape& shape) {
      add(shape, shape.BoundsAt(pose.ToWorld(Cast<double>(part.centre_m)),
                                Narrowed(pose.turn) * part.rotation));
    };
    for (const SolidPart& solid : carrier->model().solids) add_part(solid, solid.shape);
    for (const Foil& foil : carrier->model().foils) add_part(foil, foil.shape());
  }
  if (body.model.pins.empty()) return;
  const Bounds around{body.wind_box.low - kAdjoiningM, body.wind_box.high + kAdjoiningM};
  for (const uint32_t index : DisturbancesIn(around)) {
    const Disturbance& other = disturbances_[index];
    if (other.kind != Disturbance::Kind::kCollider) continue;
    const Bounds bounds = other.shape.BoundsAt(other.centre_m, other.rotation);
    const double apart_mps = Length(Cast<double>(other.velocity_mps) - reader.velocity_mps);
    if (bounds.Overlaps(around) && apart_mps < kSameMps + kSameShare * Length(reader.velocity_mps))
      add(other.shape, bounds);
  }
}

// The corners go to one plane, which is clear of the zone.
bool Airflow::AddPointsUpwind(const Reader& reader, const WindPoint& overhead,
                              std::vector<Vec3d>& points_m) const {
  const double cell_m = reader.cell_m;
  if (cell_m == 0 || reader.area_m2 <= kSlightShare * cell_m * cell_m) return false;
  const Vec3d middle_m = reader.zone.Centre();
  const double reach_m = Length(reader.zone.HalfSize());
  const bool sees_sky =
      overhead.cell_m > 0 && !scene_.Blocks(middle_m, Overhead(middle_m, reach_m));
  const Vec3d way_m =
      WayUpwind(reader.wind_mps - reader.velocity_mps,
                sees_sky ? Cast<double>(overhead.mean_mps) - reader.velocity_mps : Vec3d{}, reach_m,
                reader.area_m2, cell_m);
  const Vec3d upwind = Normalized(way_m);
  const double whole = std::min(Length(way_m) / (reach_m + cell_m), 1.0);
  const auto way_from = [&](const Vec3d& from_m) {
    return upwind * (Length(way_m) - whole * Dot(from_m - middle_m, upwind));
  };
  const Bounds& box = reader.deformable->body().wind_box;
  const double share = ClearShareOf(reader, way_from(box.Centre()));
  if (share == 0) return false;
  for (int corner = 0; corner < kCorners; ++corner) {
    const Vec3d from_m = deform::CornerOf(box, corner);
    points_m.push_back(EndInOpen(scene_, from_m, way_from(from_m) * share, cell_m));
  }
  return true;
}

// How much of the way from its middle it can go, and still feel each fan and shadow that it would
// pass. What is carried goes past its carrier in any case, unless a fan is that near.
double Airflow::ClearShareOf(const Reader& reader, const Vec3d& way_m) const {
  constexpr int kLooks = 12;
  const Bounds& box = reader.deformable->body().wind_box;
  const Vec3d from_m = box.Centre();
  const double size_m = Length(box.HalfSize()), length_m = Length(way_m), cell_m = reader.cell_m;
  if (length_m == 0) return 0;
  double clear = 1;
  for (const uint32_t index :
       DisturbancesIn(Bounds{from_m, from_m}.With(from_m + way_m).Grown(size_m + cell_m))) {
    const Disturbance& other = disturbances_[index];
    const bool blows = other.kind == Disturbance::Kind::kFan;
    const bool is_slight = other.area_m2 <= kSlightShare * cell_m * cell_m;
    const bool is_ahead = Dot(other.centre_m - from_m, way_m) > length_m * size_m / 2;
    const bool is_carriers =
        reader.carried && reader.zone.Overlaps({other.centre_m, other.centre_m});
    if (!blows && (is_slight || !is_ahead || is_carriers)) continue;
    const bool within = blows && other.DistanceTo(from_m) < 0;
    const double least = reader.carried && !blows ? std::max(1 - cell_m / length_m, 0.0) : 0;
    for (int look = 0; look < kLooks; ++look) {
      const double distance_m = other.DistanceTo(from_m + way_m * ((look + 1.0) / kLooks));
      if (within ? distance_m < 0 : distance_m > cell_m + (blows ? size_m : 0)) continue;
      clear = std::min(clear, std::max(1.0 * look / kLooks, least));
      break;
    }
  }
  return clear;
}

void Airflow::AddStep() {
  for (Reader& reader : readers_) reader.force_sum_n += reader.deformable->body().air_force_n;
  ++steps_;
}

void Airflow::CastShadows() const {
  for (const Reader& reader : readers_) {
    const deform::Body& body = reader.deformable->body();
    if (steps_ == 0 || reader.cell_m == 0 || !body.sound || body.blast_s > 0) continue;
    const Vec3d force_n = reader.force_sum_n / static_cast<double>(steps_);
    const Vec3d felt_mps = reader.wind_mps - reader.velocity_mps;
    const double on_cell_n = kAirKgm3 / 2 * Dot(felt_mps, felt_mps) * reader.cell_m * reader.cell_m;
    if (Length(force_n) <= std::max(kSlightShare * on_cell_n, kSlightestN)) continue;
    const Bounds bounds = body.model.bounds();
    tick_.influences.wind_emitters.push_back(
        {.kind = EmitterKind::kActuator,
         .shape = Shape::Box(Cast<float>(bounds.high - bounds.low)),
         .position_m = bounds.Centre(),
         .force_n = Cast<float>(-force_n)});
  }
}

}  // namespace leeward
