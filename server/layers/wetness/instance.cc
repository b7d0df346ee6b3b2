#include "server/layers/wetness/instance.h"

#include <numeric>

#include "server/assets/placed_mesh.h"
#include "server/layers/common/messages.h"

namespace leeward {
namespace {

constexpr size_t kMostDrips = 16;
constexpr float kLeastDripMlps = 0.005f;
constexpr double kSampleReachM = 0.25;
constexpr double kRideS = 60;  // The lifetime of a motion that it has from a body.

}  // namespace

WetSurface::WetSurface(const v1::Surface& description, const SurfaceSettings& settings,
                       std::shared_ptr<const BakedMesh> baked, int id, int mesh, Device& device)
    : settings_(settings),
      baked_(std::move(baked)),
      solver_(device, baked_->texels, settings.material, settings.most_substeps),
      motion_(Resting(settings.pose)) {
  info_.set_id(id);
  info_.set_name(description.name());
  info_.set_resolution(settings.resolution);
  info_.set_preset(std::max(description.material().preset(), v1::SurfaceMaterial::PRESET_WATER));
  info_.set_capacity_mm(settings.material.capacity_mm);
  info_.set_soak_mm(settings.material.soak_mm);
  info_.set_mesh(mesh);
  if (!settings.body.empty()) seat_.emplace(Seat{"", motion_}).motion.set_body(settings.body);
}

Bounds WetSurface::BoundsAt(double time_s) const {
  const Pose pose = motion().At(time_s);
  return Affine{Rotate(pose.turn, Vec3d{1, 0, 0}), Rotate(pose.turn, Vec3d{0, 1, 0}),
                Rotate(pose.turn, Vec3d{0, 0, 1}), pose.position_m}(solver_.graph().bounds);
}

void WetSurface::SetMotion(const Motion& motion) {
  motion_ = MessageOf(motion);
  since_s_ = motion.since_s;
}

void WetSurface::Apply(const Move& move, double time_s) {
  const v1::Motion given = move.From(motion().At(time_s), time_s);
  if (move.carrier() == nullptr) {
    seat_.reset();
    motion_ = given;
    since_s_ = time_s;
    return;
  }
  seat_ = {move.owner(), given, time_s};
  SetMotion(
      MotionFrom(SeatedOn(*move.carrier(), Motion::From(given, time_s), time_s), time_s, kRideS));
}

// Clients are sent each new motion, so it keeps the old one while that is as good.
bool WetSurface::FollowBody(const Scene& scene, double last_s, double time_s) {
  constexpr double kSameM = 1e-3, kSameRad = 1e-3, kSameS = 0.1;
  if (!seat_) return false;
  const RigidBody* const body = scene.FindBody(seat_->owner, seat_->motion.body());
  if (body == nullptr) {
    if (!motion().MovesAt(last_s)) return false;
    SetMotion(MotionFrom({motion().At(last_s)}, last_s, 0));
    return true;
  }
  const BodyState has = BodyState::At(motion(), time_s),
                  wants = SeatedOn(*body, Motion::From(seat_->motion, seat_->since_s), time_s);
  if (Length(has.pose.position_m - wants.pose.position_m) +
              kSameS * Length(has.velocity_mps - wants.velocity_mps) <
          kSameM &&
      2 * Length((has.pose.turn * Conjugate(wants.pose.turn)).v) +
              kSameS * Length(has.spin_radps - wants.spin_radps) <
          kSameRad)
    return false;
  SetMotion(MotionFrom(wants, time_s, kRideS));
  return true;
}

// Rain goes with the mean wind, since each change of its direction costs a sweep of rays.
void WetSurface::Step(double until_s, const Sky& sky, const Terrain& terrain) {
  const Motion moving = motion();
  const Pose pose = moving.At(until_s);
  const Vec3d velocity_mps = moving.MovesAt(until_s) ? moving.velocity_mps : Vec3d{};
  const Vec3d rain_mps =
      Cast<double>(sky.wind.mean_mps - Vec3f{0, 0, surface::kRainFallMps}) - velocity_mps;
  const double rain_mm_per_h = takes_rain() ? sky.rain_mm_per_h : 0;
  if (rain_mm_per_h > 0)
    shelter_.Sweep(sky.rays, -Normalized(rain_mps), pose, baked_->mesh, terrain.scene(), solver_);
  const auto own = [&](const Vec3d& vector) { return Cast<float>(pose.Unturned(vector)); };
  solver_.Step(until_s - std::exchange(state_s_, until_s),
               {own({0, 0, -1}), own(Cast<double>(sky.wind.gusty_mps) - velocity_mps),
                own(rain_mps), static_cast<float>(rain_mm_per_h / 3600), sky.rain_mm_per_h > 0});
}

// Each stands for a tile, at its wettest cell.
std::vector<v1::Drip> WetSurface::Drips() const {
  std::vector<std::pair<float, int>> found;
  const std::vector<float> all_lps =
      solver_.asleep() ? std::vector<float>() : solver_.Read(surface::kDrip);
  for (const int32_t tile : solver_.memo().awake) {
    const int first = tile * surface::kTileTexels;
    const std::span rates_lps = std::span(all_lps).subspan(
        first, std::min<size_t>(surface::kTileTexels, all_lps.size() - first));
    const float ml_per_s = 1000 * std::reduce(rates_lps.begin(), rates_lps.end());
    if (ml_per_s > kLeastDripMlps)
      found.emplace_back(ml_per_s, first + std::ranges::max_element(rates_lps) - rates_lps.begin());
  }
  std::ranges::sort(found, std::greater());
  std::vector<v1::Drip> drips(std::min(found.size(), kMostDrips));
  for (size_t index = 0; index < drips.size(); ++index) {
    drips[index].set_ml_per_s(found[index].first);
    for (int axis = 0; axis < 3; ++axis)
      drips[index].add_position_m(solver_.graph().cells[found[index].second].centre_m[axis]);
  }
  return drips;
}

std::shared_ptr<const WetSurface::Fields> WetSurface::ReadFields() {
  if (std::exchange(fields_revision_, solver_.revision()) != solver_.revision())
    fields_ = std::make_shared<const Fields>(
        Fields{solver_.Read(surface::kFilm), solver_.Read(surface::kSoaked), Drips()});
  return fields_;
}

v1::SurfaceTile WetSurface::State() const {
  v1::SurfaceTile tile;
  *tile.mutable_motion() = motion_;
  tile.set_since_s(since_s_);
  return tile;
}

v1::SurfaceReport WetSurface::Report(double time_s) const {
  v1::SurfaceReport report;
  *report.mutable_instance() = info_;
  Assign(motion().At(time_s).position_m, *report.mutable_position_m());
  report.set_area_m2(solver_.graph().area_m2);
  report.set_texels(solver_.graph().cells.size());
  report.set_awake_texels(
      std::min<uint64_t>(solver_.memo().awake.size() * surface::kTileTexels, report.texels()));
  report.set_litres(std::max(solver_.memo().injected_l - solver_.memo().drained_l, 0.0));
  report.set_substeps(solver_.last_substeps());
  report.set_limited(solver_.memo().limited);
  for (v1::Drip& drip : Drips()) *report.add_drips() = std::move(drip);
  return report;
}

void WetSurface::SampleAt(const Vec3d& point_m, double time_s, double& nearest_m,
                          v1::PointSample& sample) const {
  const surface::TexelGraph& graph = solver_.graph();
  const Vec3d own_m = motion().At(time_s).ToOwn(point_m);
  if (!graph.bounds.Grown(kSampleReachM).Overlaps({own_m, own_m})) return;
  int64_t nearest = -1;
  for (int64_t tile = 0; tile < std::ssize(graph.tiles); ++tile) {
    const double reach_m = std::max<double>(kSampleReachM, graph.tiles[tile].widest_m);
    if (!graph.tiles[tile].bounds.Grown(std::min(reach_m, nearest_m)).Overlaps({own_m, own_m}))
      continue;
    const int64_t end = std::min((tile + 1) * surface::kTileTexels, std::ssize(graph.cells));
    for (int64_t cell = tile * surface::kTileTexels; cell < end; ++cell) {
      const double distance_m = Length(Cast<double>(graph.cells[cell].centre_m) - own_m);
      if (distance_m >= std::min(reach_m, nearest_m)) continue;
      nearest_m = distance_m;
      nearest = cell;
    }
  }
  if (nearest < 0) return;
  float film_mm = 0, soaked_mm = 0;
  solver_.Read(surface::kFilm, nearest, {&film_mm, 1});
  solver_.Read(surface::kSoaked, nearest, {&soaked_mm, 1});
  sample.mutable_surface()->set_name(info_.name());
  sample.mutable_surface()->set_film_mm(film_mm);
  sample.mutable_surface()->set_soaked_mm(soaked_mm);
}

uint64_t WetSurface::PlaceHash() const {
  return HashOf({{settings_.pose.position_m, settings_.pose.turn.v}, {}}) +
         (settings_.body.empty() ? 0 : BodyIdOf("", settings_.body));
}

void WetSurface::Save(store::v1::WetnessState::Surface& saved) const {
  const surface::FilmMemo& memo = solver_.memo();
  saved.set_name(info_.name());
  saved.set_graph_hash(baked_->hash);
  saved.set_place_hash(PlaceHash());
  *saved.mutable_motion() = seat_ ? seat_->motion : motion_;
  saved.set_since_s(seat_ ? seat_->since_s : since_s_);
  if (seat_) {
    saved.set_owner(seat_->owner);
    *saved.mutable_followed() = motion_;
    saved.set_followed_s(since_s_);
  }
  saved.set_state_s(state_s_);
  saved.set_injected_l(memo.injected_l);
  saved.set_drained_l(memo.drained_l);
  saved.set_limited(memo.limited);
  saved.mutable_awake_tiles()->Assign(memo.awake.begin(), memo.awake.end());
  std::ranges::sort(*saved.mutable_awake_tiles());
  saved.set_shelter_patch(shelter_.patch);
  saved.set_shelter_next(shelter_.next);
  for (const Vec3d& vector : shelter_.view) {
    for (int axis = 0; axis < 3; ++axis) saved.add_shelter_view(vector[axis]);
  }
}

bool WetSurface::RestoreFilm(const store::v1::WetnessState::Surface& saved,
                             std::span<const float> planes) {
  return solver_.Restore({saved.injected_l(),
                          saved.drained_l(),
                          saved.limited(),
                          {saved.awake_tiles().begin(), saved.awake_tiles().end()}},
                         planes);
}

bool WetSurface::Restore(const store::v1::WetnessState::Surface& saved,
                         std::span<const float> planes) {
  if (!Motion::From(saved.motion(), saved.since_s()).IsSane() ||
      !Motion::From(saved.followed(), saved.followed_s()).IsSane() ||
      !(Abs(saved.state_s() - state_s_) < 2) || saved.shelter_next() < 0 ||
      saved.shelter_patch() < 0 || saved.shelter_view_size() != 9)
    return false;
  if (saved.place_hash() == PlaceHash()) {
    seat_.reset();
    if (!saved.motion().body().empty()) seat_ = {saved.owner(), saved.motion(), saved.since_s()};
    motion_ = seat_ ? saved.followed() : saved.motion();
    since_s_ = seat_ ? saved.followed_s() : saved.since_s();
  }
  if (saved.graph_hash() != baked_->hash) return true;
  state_s_ = saved.state_s();
  shelter_.patch = saved.shelter_patch();
  shelter_.next = saved.shelter_next();
  for (int index = 0; index < 9; ++index)
    shelter_.view[index / 3][index % 3] = saved.shelter_view(index);
  return RestoreFilm(saved, planes);
}

}  // namespace leeward
