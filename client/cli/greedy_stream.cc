#include "client/cli/greedy_stream.h"

#include <numbers>

#include <absl/strings/str_cat.h>

#include "client/cache/frame_check.h"
#include "kernels/math/random.h"

namespace leeward::cli {
namespace {

// A server's default limits on a player.
constexpr int kMostPlaces = 64, kMostEmitters = 64, kMostCommandsPerS = 500;
constexpr double kMostBudgetKbps = 1024, kMostSpeedMps = 40, kLargestRadiusM = 25;

// Fans, requests for detail and bodies, each.
constexpr int kOfEachKind = 8;
constexpr int kBlastsPerS = 10, kPeriodsPerS = 10;
constexpr double kOffshoreM = 20'000, kFarSpacingM = 500, kRacingMps = 1000;
// What they leave behind is soon gone, and does not spoil the next test.
constexpr double kLeaseS = 3;
constexpr const char* kJobNames[] = {"fans",  "detail_requests", "bodies",
                                     "hulls", "blasts",          "idle_commands"};

Vec3d Heading(double turns) {
  return {std::cos(2 * std::numbers::pi * turns), std::sin(2 * std::numbers::pi * turns)};
}

}  // namespace

GreedyStream::GreedyStream(int subject, int stream, const v1::WorldInfo& world,
                           std::span<const Player> neighbours)
    : subject_(subject),
      job_(static_cast<Job>(stream)),
      world_(world),
      neighbours_(neighbours),
      has_sea_(std::ranges::any_of(world.layers(), &v1::LayerInfo::has_ocean)),
      has_ripples_(std::ranges::any_of(world.layers(), &v1::LayerInfo::has_ripples)),
      has_detail_(std::ranges::any_of(world.layers(), [](const v1::LayerInfo& layer) {
        return layer.has_wind() && layer.tiles().steady_level() > 0;
      })) {}

Participant::Identity GreedyStream::identity() const {
  return {subject_, job_ >= kWatchSea ? "watch" : "play"};
}

// Every emitter is set once a second, so its job's rate is also their number.
int GreedyStream::RateOf(Job job) const {
  const int mixed = restless() || !has_ripples_ ? kOfEachKind : 0;
  const int detail = has_detail_ ? mixed : 0;
  const int hulls = has_ripples_ ? kMostEmitters - 2 * mixed - detail : 0;
  const int idle = kMostCommandsPerS - 2 * mixed - detail - hulls - kBlastsPerS;
  const int rates[kPerSubject] = {mixed, detail, mixed, hulls, kBlastsPerS, idle, 0, 0};
  return rates[job];
}

// Each subject has a bearing from the terrain, and each of its streams a block of places there.
Vec3d GreedyStream::FarPlace(int index, double travel_m) const {
  const Vec3d middle_m =
      (ToVector(world_.terrain().min_m()) + ToVector(world_.terrain().max_m())) / 2.0;
  const int column = index % 8 + 8 * (job_ % 4), row = index / 8 + 8 * (job_ / 4);
  const Vec3d block_m = Vec3d{column - 16.0, row - 8.0} * kFarSpacingM;
  const double distance_m = kOffshoreM + std::fmod(travel_m, kOffshoreM);
  return Vec3d{middle_m.x, middle_m.y} + Heading(subject_ / std::numbers::phi) * distance_m +
         block_m;
}

Vec3d GreedyStream::NearPlace(int index) const {
  const Vec3d low_m = ToVector(world_.terrain().min_m()),
              high_m = ToVector(world_.terrain().max_m());
  const uint64_t seed = subject_ * kPerSubject + job_;
  const uint64_t first = 2 * (index + (restless() ? periods_ / kPeriodsPerS * kMostPlaces : 0));
  return {std::lerp(low_m.x, high_m.x, RandomUnit(seed, first)),
          std::lerp(low_m.y, high_m.y, RandomUnit(seed, first + 1)), 2};
}

Vec3d GreedyStream::BesideNeighbour(int index, double local_s) const {
  const Player& neighbour = neighbours_[(subject_ / 2 * kOfEachKind + index) % neighbours_.size()];
  return neighbour.PositionAt(local_s) + Vec3d{0, 0, 10};
}

void GreedyStream::SetInterest(v1::Interest& interest) const {
  interest.Clear();
  interest.set_budget_kbps(kMostBudgetKbps);
  for (const v1::LayerInfo& layer : world_.layers()) interest.add_layers()->set_layer(layer.name());
  const double travel_m = restless() && job_ != kHulls ? kRacingMps * kPeriodS * periods_ : 0;
  for (int i = 0; i < kMostPlaces; ++i) {
    v1::Place& place = *interest.add_places();
    SetVector(has_sea_ && job_ != kWatchLand ? FarPlace(i, travel_m) : NearPlace(i),
              place.mutable_position_m());
    place.set_above_ground(true);
  }
}

void GreedyStream::Join(const std::string& world, double /*local_s*/, v1::PlayRequest& request) {
  request.mutable_join()->set_world(world);
  SetInterest(*request.mutable_interest());
}

void GreedyStream::Act(double local_s, v1::PlayRequest& request, Tally& tally) {
  // The server is not reading, and more would only pile up here.
  if (request.has_batch() || request.has_interest()) return;
  const auto period = static_cast<int>(periods_++ % kPeriodsPerS);
  if (restless()) {
    SetInterest(*request.mutable_interest());
    ++tally.demands["interests"].sent;
  }
  const int rate = RateOf(job_);
  for (int i = period * rate / kPeriodsPerS; i < (period + 1) * rate / kPeriodsPerS; ++i) {
    v1::Command& command = *request.mutable_batch()->add_commands();
    command.set_id(++commands_ * kPerSubject + job_);
    Fill(i, local_s, command);
    ++tally.demands[kJobNames[job_]].sent;
  }
}

void GreedyStream::Fill(int index, double local_s, v1::Command& command) const {
  if (job_ == kNothing) return command.mutable_remove_emitter()->set_name("nothing");
  if (job_ == kHulls) return FillHull(index, *command.mutable_set_water_emitter());
  if (job_ == kBodies) return FillBody(index, local_s, *command.mutable_set_body());
  FillEmitter(index, local_s, *command.mutable_create_emitter());
}

void GreedyStream::FillEmitter(int index, double local_s, v1::Emitter& emitter) const {
  SetVector(job_ == kDetail ? NearPlace(index) : BesideNeighbour(index, local_s),
            emitter.mutable_position_m());
  emitter.set_above_ground(true);
  if (job_ != kBlasts) {
    emitter.set_name(absl::StrCat(kJobNames[job_], index));
    emitter.set_lifetime_s(kLeaseS);
  }
  if (job_ == kDetail) return emitter.set_kind(v1::EMITTER_KIND_DETAIL);
  emitter.set_kind(job_ == kFans ? v1::EMITTER_KIND_DIRECTIONAL : v1::EMITTER_KIND_BLAST);
  emitter.mutable_shape()->mutable_sphere()->set_radius_m(kLargestRadiusM);
  emitter.set_speed_mps(kMostSpeedMps);
  SetVector(Heading(RandomUnit(subject_, commands_)), emitter.mutable_direction());
}

// It runs round a ring, a side each second, and so keeps a patch of ripples awake.
void GreedyStream::FillHull(int index, v1::WaterEmitter& hull) const {
  constexpr double kSides = 12, kRadiusM = 75;
  const uint64_t side = (periods_ - 1) / kPeriodsPerS;
  const Vec3d from_m = Heading(side / kSides) * kRadiusM,
              to_m = Heading((side + 1) / kSides) * kRadiusM;
  hull.set_name(absl::StrCat("hull", index));
  hull.set_kind(v1::WATER_EMITTER_KIND_HULL);
  SetVector((has_sea_ ? FarPlace(index, 0) : NearPlace(index)) + from_m, hull.mutable_position_m());
  SetVector(to_m - from_m, hull.mutable_velocity_mps());
  hull.set_radius_m(8);
  hull.set_length_m(30);
  hull.set_depth_m(5);
  hull.set_lifetime_s(kLeaseS);
}

void GreedyStream::FillBody(int index, double local_s, v1::Body& body) const {
  body.set_name(absl::StrCat("body", index));
  // Overhead, so that it stirs a neighbour's wind, and makes no wake that could pass for theirs.
  SetVector(BesideNeighbour(index, local_s) + Vec3d{0, 0, 30}, body.mutable_position_m());
  body.set_above_ground(true);
  SetVector(Heading(RandomUnit(subject_, commands_)) * (0.99 * kMostSpeedMps),
            body.mutable_velocity_mps());
  SetVector({28, 28, 28}, body.add_parts()->mutable_shape()->mutable_box()->mutable_size_m());
  body.set_lifetime_s(kLeaseS);
}

absl::Status GreedyStream::Receive(const v1::PlayResponse& response, const Moment& /*now*/,
                                   Tally& tally) {
  if (!std::exchange(joined_, true)) ++tally.clients_connected;
  ++tally.frames;
  tally.bytes += response.frame().size();
  if (job_ >= kWatchSea) return absl::OkStatus();
  v1::Frame frame;
  if (!frame.ParseFromString(response.frame())) return absl::DataLossError("a frame is damaged");
  for (const v1::CommandResult& result : frame.results()) {
    tally.demands[kJobNames[job_]].refused += result.code() != 0;
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
