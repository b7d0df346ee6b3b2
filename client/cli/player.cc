#include "client/cli/player.h"

#include <numbers>

#include "client/cache/frame_check.h"
#include "kernels/math/random.h"
#include "kernels/status.h"

namespace leeward::cli {
namespace {

constexpr size_t kMostErrorMessages = 8;
constexpr double kEyeHeightM = 2;
// The share of each of the world's sides over which players roam.
constexpr double kSpreadShare = 0.9, kClusteredShare = 0.05;
// A stream may run this far ahead of its budget, as it does to join quickly.
constexpr double kBurstS = 0.5;
// Commands for boats and for detail are not timed, and have the ids from these on.
constexpr uint64_t kFirstBoatId = uint64_t{1} << 61, kFirstDetailId = uint64_t{1} << 62;
constexpr double kDetailLifetimeS = 5, kBoatLifetimeS = 3;
// A server remembers an id for five minutes.
constexpr double kRetryPeriodS = 2, kOldestRetryS = 240;
// A stream that has had frames for this long should have had its wind and its water.
constexpr double kFirstTilesS = 2;

double CountOf(double share, const LoadOptions& options) {
  return std::ceil(share * options.clients - 1e-9);
}

// One that keeps pausing or leaving would miss the answers.
bool SendsCommands(Role role) { return role == Role::kSteady || role == Role::kVerifying; }

// Ripples are sent only where there are any, and the swell only on request.
bool IsStandingWater(const v1::LayerInfo& layer) { return layer.has_river() || layer.has_ocean(); }

// Goes from 0 to 1 and back, over and over.
double Bounce(double x) { return std::abs(x - 2 * std::round(x / 2)); }

}  // namespace

void Tally::AddError(const std::string& message) {
  ++errors;
  if (error_messages.size() < kMostErrorMessages || error_messages.contains(message)) {
    ++error_messages[message];
  }
}

Role RoleOf(int index, const LoadOptions& options) {
  const auto count = [&](double share) { return CountOf(share, options); };
  const int from_last = options.clients - 1 - index;
  if (from_last < count(options.slow_share)) return Role::kSlow;
  if (from_last < count(options.slow_share) + count(options.reconnect_share)) {
    return Role::kReconnecting;
  }
  return index < count(options.verify_share) ? Role::kVerifying : Role::kSteady;
}

Player::Player(int index, const LoadOptions& options, const v1::TerrainInfo& terrain,
               double start_s)
    : options_(options),
      index_(index),
      role_(RoleOf(index, options)),
      start_s_(start_s),
      drives_boat_(SendsCommands(role_) && options.speed_mps > 0 &&
                   index < CountOf(options.boat_share, options)) {
  const Vec3d low = ToVector(terrain.min_m()), high = ToVector(terrain.max_m());
  area_m_ = (high - low) * (options.clustered ? kClusteredShare : kSpreadShare);
  corner_m_ = (low + high - area_m_) / 2.0;
  if (role_ != Role::kVerifying) return;
  cache_ = std::make_unique<WindCache>();
  water_ = std::make_unique<WaterCache>();
}

Vec3d Player::PositionAt(double local_s) const {
  const double heading = 2 * std::numbers::pi * RandomUnit(index_, 2);
  const Vec3d travel_m =
      Vec3d{std::cos(heading), std::sin(heading)} * (options_.speed_mps * (local_s - start_s_));
  Vec3d position_m{0, 0, kEyeHeightM};
  for (int axis = 0; axis < 2; ++axis) {
    const double share = Bounce(RandomUnit(index_, axis) + travel_m[axis] / area_m_[axis]);
    position_m[axis] = corner_m_[axis] + share * area_m_[axis];
  }
  return position_m;
}

void Player::Join(const std::string& world, double local_s, v1::PlayRequest& request) {
  connect_s_ = local_s;
  has_tile_ = has_wind_ = has_water_ = has_detail_ = false;
  bytes_ = 0;
  request.mutable_join()->set_world(world);
  SetInterest(local_s, request);
}

void Player::SetInterest(double local_s, v1::PlayRequest& request) {
  v1::Interest& interest = *request.mutable_interest();
  interest.set_budget_kbps(options_.budget_kbps);
  interest.clear_places();
  v1::Place& place = *interest.add_places();
  SetVector(PositionAt(local_s), place.mutable_position_m());
  place.set_above_ground(true);
  if (options_.detail) AskForDetail(local_s, request);
}

void Player::Act(double local_s, v1::PlayRequest& request, Tally& tally) {
  SetInterest(local_s, request);
  if (drives_boat_) DriveBoat(local_s, request);
  if (tally.measuring) Retry(local_s, request, tally);
}

// Over land, its hull does nothing.
void Player::DriveBoat(double local_s, v1::PlayRequest& request) {
  const auto ripples = std::ranges::find_if(world_->layers(), &v1::LayerInfo::has_ripples);
  if (ripples == world_->layers().end()) return;
  v1::Command& command = *request.mutable_batch()->add_commands();
  command.set_id(kFirstBoatId + boat_commands_++);
  v1::WaterEmitter& hull = *command.mutable_set_water_emitter();
  hull.set_name("boat");
  hull.set_kind(v1::WATER_EMITTER_KIND_HULL);
  SetVector(PositionAt(local_s), hull.mutable_position_m());
  SetVector(PositionAt(local_s + 1) - PositionAt(local_s), hull.mutable_velocity_mps());
  // A narrower one would be spread thin, and leave too faint a wake in coarse cells.
  hull.set_radius_m(2 * ripples->ripples().spacing_m());
  hull.set_length_m(6);
  hull.set_lifetime_s(kBoatLifetimeS);
}

void Player::Retry(double local_s, v1::PlayRequest& request, Tally& tally) {
  if (!retried_ || !retried_->tick || local_s - retried_->last_sent_s < kRetryPeriodS) return;
  if (local_s - retried_->first_sent_s > kOldestRetryS) return retried_.reset();
  *request.mutable_batch()->add_commands() = retried_->command;
  retried_->last_sent_s = local_s;
  ++tally.retries;
}

void Player::AskForDetail(double local_s, v1::PlayRequest& request) {
  v1::Command& command = *request.mutable_batch()->add_commands();
  command.set_id(kFirstDetailId + detail_commands_++);
  const auto put = [&](auto& emitter) {
    emitter.set_name("detail");
    SetVector(PositionAt(local_s), emitter.mutable_position_m());
    emitter.set_above_ground(true);
    SetVector(PositionAt(local_s + 1) - PositionAt(local_s), emitter.mutable_velocity_mps());
  };
  if (std::exchange(has_detail_, true)) return put(*command.mutable_move_emitter());
  put(*command.mutable_create_emitter());
  command.mutable_create_emitter()->set_kind(v1::EMITTER_KIND_DETAIL);
  command.mutable_create_emitter()->set_lifetime_s(kDetailLifetimeS);
}

bool Player::AddCommand(double local_s, v1::PlayRequest& request, Tally& tally) {
  if (!SendsCommands(role_)) return false;
  v1::Command& command = *request.mutable_batch()->add_commands();
  command.set_id(++last_command_id_);
  v1::Emitter& fan = *command.mutable_create_emitter();
  fan.set_name("fan");
  fan.set_kind(v1::EMITTER_KIND_DIRECTIONAL);
  SetVector(PositionAt(local_s), fan.mutable_position_m());
  fan.set_above_ground(true);
  const double heading = 2 * std::numbers::pi * RandomUnit(index_, 2 + last_command_id_);
  SetVector({std::cos(heading), std::sin(heading)}, fan.mutable_direction());
  fan.mutable_shape()->mutable_sphere()->set_radius_m(options_.fan_radius_m);
  fan.set_speed_mps(10);
  fan.set_lifetime_s(1);
  pending_[last_command_id_] = {local_s};
  if (!retried_) retried_ = {command, local_s, local_s};
  ++tally.commands;
  return true;
}

absl::Status Player::Receive(const v1::PlayResponse& response, const Moment& now, Tally& tally) {
  LW_ASSIGN_OR_RETURN(const v1::Frame frame, OpenFrame(response));
  if (!joined()) {
    LW_RETURN_IF_ERROR(CheckWorld(frame.world()));
    world_ = std::make_unique<v1::WorldInfo>(frame.world());
    first_frame_s_ = now.local_s;
    ++(std::exchange(ever_joined_, true) ? tally.reconnects : tally.clients_connected);
  }
  LW_RETURN_IF_ERROR(cache_ ? cache_->Apply(frame, now.local_s) : CheckFrame(frame, *world_));
  if (water_) LW_RETURN_IF_ERROR(water_->Apply(frame, *cache_, now.local_s));
  NoteTiles(frame, now.local_s, tally);
  if (tally.measuring && role_ != Role::kSlow) {
    tally.frame_age_ms.Add(1e3 * (now.unix_s - frame.time_s()));
  }
  CountBytes(response.ByteSizeLong(), now.local_s, tally);
  FollowCommands(frame, now.local_s, tally);
  return absl::OkStatus();
}

void Player::NoteTiles(const v1::Frame& frame, double local_s, Tally& tally) {
  last_frame_s_ = local_s;
  if (frame.tiles_size() > 0 && !std::exchange(has_tile_, true)) {
    tally.join_ms.Add(1e3 * (local_s - connect_s_));
  }
  for (const v1::TileUpdate& update : frame.tiles()) {
    const TileKey key = TileKey::Unpack(update.key());
    const v1::LayerInfo& layer = world_->layers(key.layer);
    has_wind_ |= layer.has_wind() && key.level <= static_cast<int>(world_->gameplay_level());
    has_water_ |= IsStandingWater(layer) && key.level == 0;
  }
}

// Judged from the stream's start: delays on the way can bunch frames up, but never bring one early.
void Player::CountBytes(size_t bytes, double local_s, Tally& tally) {
  bytes_ += bytes;
  if (!over_budget_ && bytes_ > options_.budget_kbps * 125 * (local_s - connect_s_ + kBurstS)) {
    over_budget_ = true;
    ++tally.clients_over_budget;
  }
  if (!tally.measuring) return;
  ++tally.frames;
  tally.bytes += bytes;
}

void Player::TakeResult(const v1::CommandResult& result, Tally& tally) {
  const auto command = pending_.find(result.id());
  const bool retried = retried_ && retried_->command.id() == result.id();
  if (result.id() >= kFirstBoatId) {
    if (result.code() == 0) return;
    const bool detail = result.id() >= kFirstDetailId;
    tally.AddError(std::string("a command for ") + (detail ? "detail" : "a boat") +
                   " was refused: " + result.message());
    // They share a batch.
    has_detail_ = false;
  } else if (result.code() != 0) {
    tally.AddError("a command was refused: " + result.message());
    pending_.erase(result.id());
    if (retried) retried_.reset();
  } else if (retried && retried_->tick) {
    if (result.tick() == *retried_->tick) return;
    tally.AddError("a retried command applied twice");
    retried_->tick = result.tick();
  } else if (command == pending_.end()) {
    tally.AddError("a result came for no command");
  } else {
    command->second.tick = result.tick();
    if (retried) retried_->tick = result.tick();
  }
}

void Player::FollowCommands(const v1::Frame& frame, double local_s, Tally& tally) {
  for (const v1::CommandResult& result : frame.results()) TakeResult(result, tally);
  for (const v1::LayerState& layer : frame.layers()) {
    if (!layer.has_wind()) continue;
    std::erase_if(pending_, [&](const auto& entry) {
      const PendingCommand& command = entry.second;
      const bool shown = command.tick && *command.tick <= layer.commands_tick();
      if (shown) tally.command_to_frame_ms.Add(1e3 * (local_s - command.sent_s));
      return shown;
    });
  }
}

void Player::Leave(Tally& tally) {
  for (size_t i = 0; i < pending_.size(); ++i) tally.AddError("a command never showed in a frame");
  if (joined() && last_frame_s_ - first_frame_s_ >= kFirstTilesS) {
    if (!has_wind_) tally.AddError("a client got no gameplay wind");
    if (!has_water_ && std::ranges::any_of(world_->layers(), IsStandingWater)) {
      tally.AddError("a client got no gameplay water");
    }
  }
  pending_.clear();
  retried_.reset();
  world_.reset();
}

}  // namespace leeward::cli
