#include "client/viewer/host/boats.h"

#include <optional>

#include "client/cache/server_clock.h"
#include "kernels/status.h"
#include "kernels/water/gravity.h"

namespace leeward::viewer {
namespace {

constexpr size_t kMostBoats = 6;
constexpr double kBoatStepS = 0.02, kLongestCatchUpS = 0.5, kBoatSilenceS = 5;
// It looks this far ahead of its middle, for shallows and for a river that falls away.
constexpr double kLookAheadM = 5, kShallowestM = 0.15, kLongestDropM = 0.75;

// It draws 0.5 m, and makes about 8 m/s. Its origin is 0.3 m over its bottom.
constexpr double kBoatKg = 8600, kOriginDepthM = 0.2, kThrustN = 20'000;
constexpr Vec3d kInertiaKgm2{8000, 40'000, 42'000};
// The helm's torque at rest, and what each m/s adds.
constexpr double kHelmNm = 8000, kHelmNmPerMps = 3500;

std::array<LwPart, 2> HullAndCabin() {
  LwPart hull = lw_default_part(LW_PART_BOX), cabin = hull;
  hull.position = {0, 0, 0.4f};
  hull.box_size = {7.2f, 2.4f, 1.4f};
  hull.drag = {0.5f, 1.5f, 1.5f};
  cabin.position = {0, 0, 1.75f};
  cabin.box_size = {2.4f, 1.7f, 1.3f};
  return {hull, cabin};
}

LwVector ToLibrary(const Vec3d& vector) {
  const auto [x, y, z] = Cast<float>(vector);
  return {x, y, z};
}
Vec3d FromLibrary(const LwVector& vector) { return {vector.x, vector.y, vector.z}; }

LwBody BodyOf(const std::string& name, const BodyState& state) {
  static const std::array<LwPart, 2> parts = HullAndCabin();
  const auto& [x, y, z] = state.pose.position_m;
  const Quaternionf turn = Narrowed(state.pose.turn);
  LwBody body = lw_default_body();
  body.name = name.c_str();
  body.parts = parts.data();
  body.part_count = parts.size();
  body.mass_kg = kBoatKg;
  body.position = {x, y, z};
  body.orientation = {turn.w, turn.v.x, turn.v.y, turn.v.z};
  body.velocity = ToLibrary(state.velocity_mps);
  body.spin = ToLibrary(state.spin_radps);
  body.lifetime_s = kBoatSilenceS;
  return body;
}

// Nothing, unless the river or the sea is deep enough there.
std::optional<LwWater> WaterAt(LwClient client, const Vec3d& point_m) {
  const LwPoint point{point_m.x, point_m.y, point_m.z};
  LwWater water{};
  lw_query_water(client, nullptr, &point, 1, &water, nullptr);
  if (water.kind == LW_WATER_LIQUID || !(water.depth > kShallowestM)) return std::nullopt;
  return water;
}

bool IsClearAhead(LwClient client, const BodyState& state, const LwWater& here) {
  const Vec3d way = Normalized(Vec3d{state.velocity_mps.x, state.velocity_mps.y, 0});
  const std::optional<LwWater> ahead = WaterAt(client, state.pose.position_m + way * kLookAheadM);
  return ahead && (here.kind != LW_WATER_RIVER || ahead->height > here.height - kLongestDropM);
}

}  // namespace

void Boats::AddFeeds(Feeds& feeds) { feeds["boat"] = std::bind_front(&Boats::Steer, this); }

// With `at` and `heading`, the request launches the boat, or puts it there.
absl::StatusOr<Reply> Boats::Steer(const Json& request) {
  const std::string name = request.at("name");
  const double throttle = request.at("throttle"), helm = request.at("helm");
  if (!(Abs(throttle) <= 1 && Abs(helm) <= 1))
    return Invalid("throttle is %g and helm is %g; give each -1 to 1", throttle, helm);
  const std::scoped_lock lock(mutex_);
  if (request.contains("at"))
    LW_RETURN_IF_ERROR(Launch(name, PointOf(request.at("at")), request.at("heading")));
  const auto found = boats_.find(name);
  if (found == boats_.end()) return Reply(Json{{"motion", nullptr}});
  Boat& boat = found->second;
  boat = {boat.state, throttle, helm, LocalSeconds()};
  return Reply(Json{{"motion", MotionOf(BodyOf(name, boat.state))}});
}

absl::Status Boats::Launch(const std::string& name, const LwPoint& at, double heading_rad) {
  if (boats_.size() == kMostBoats && !boats_.contains(name))
    return absl::ResourceExhaustedError(absl::StrFormat("%d boats are afloat already", kMostBoats));
  const std::optional<LwWater> water = WaterAt(client_, {at.x, at.y, at.z});
  if (!water) return Invalid("There is not enough water there for the boat.");
  const BodyState state{
      {{at.x, at.y, water->height - kOriginDepthM}, FromTurn(Vec3d{0, 0, heading_rad})}};
  LwBody body = BodyOf(name, state);
  body.teleport = true;
  LW_RETURN_IF_ERROR(Check(lw_set_bodies(client_, &body, 1, nullptr)));
  boats_[name] = {state};
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  return absl::OkStatus();
}

void Boats::Run(const std::stop_token& stop) {
  double due_s = LocalSeconds();
  while (!stop.stop_requested()) {
    due_s = std::max(due_s + kBoatStepS, LocalSeconds() - kLongestCatchUpS);
    std::this_thread::sleep_for(std::chrono::duration<double>(due_s - LocalSeconds()));
    const std::scoped_lock lock(mutex_);
    std::erase_if(boats_, [&](const auto& named) {
      const bool silent = named.second.heard_s < due_s - kBoatSilenceS;
      if (silent) lw_remove_body(client_, named.first.c_str(), nullptr);
      return silent;
    });
    for (auto& [name, boat] : boats_) Step(name, boat);
  }
}

// Semi-implicit Euler. The boat has no contacts: it stops short of the shore, and stays put if its
// water goes.
void Boats::Step(const std::string& name, Boat& boat) const {
  auto& [pose, velocity_mps, spin_radps] = boat.state;
  LwBodyLoad load{.size = sizeof(LwBodyLoad)};
  const std::optional<LwWater> water = WaterAt(client_, pose.position_m);
  if (water && lw_body_load(client_, nullptr, nullptr, name.c_str(), kBoatStepS, &load) == LW_OK) {
    const double bite = load.submerged_m3 > 0 ? 1 : 0;
    const Vec3d ahead = Rotate(pose.turn, Vec3d{1, 0, 0});
    const Vec3d force_n =
        FromLibrary(load.total.force_n) + ahead * (bite * boat.throttle * kThrustN);
    velocity_mps += (force_n / kBoatKg - Vec3d{0, 0, kGravity}) * kBoatStepS;
    Vec3d own_nm = pose.Unturned(FromLibrary(load.total.torque_nm));
    own_nm.z += bite * boat.helm * (kHelmNm + kHelmNmPerMps * Abs(Dot(velocity_mps, ahead)));
    for (int axis = 0; axis < 3; ++axis) own_nm[axis] *= kBoatStepS / kInertiaKgm2[axis];
    spin_radps += Rotate(pose.turn, own_nm);
    if (!IsClearAhead(client_, boat.state, *water)) velocity_mps.x = velocity_mps.y = 0;
  } else {
    velocity_mps = spin_radps = {};
  }
  pose.position_m += velocity_mps * kBoatStepS;
  pose.turn = FromTurn(spin_radps * kBoatStepS) * pose.turn;
  const LwBody body = BodyOf(name, boat.state);
  lw_set_bodies(client_, &body, 1, nullptr);
}

}  // namespace leeward::viewer
