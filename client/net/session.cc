#include "client/net/session.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kRateWindowS = 2;
constexpr double kTickTimeGain = 0.1;  // A frame.
constexpr double kUpkeepPeriodS = 0.25;
constexpr double kLongestSilenceS = 5;
// With another address to try, and a budget that carries several frames a second.
constexpr double kShortSilenceS = 1.5, kSteadyBudgetKbps = 16;
constexpr double kFirstBackoffS = 0.05, kLongestBackoffS = 1, kRefusedBackoffS = 3;
// A stream that lasted this long was sound, so the backoff starts again.
constexpr double kSoundStreamS = 2;
constexpr double kLongestWaitS = 1e6;

std::mt19937_64 SeededAtRandom() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

bool IsAboutTheToken(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

// Whether asking again would most likely get the same answer.
bool IsRefusal(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsInvalidArgument(status) ||
         absl::IsResourceExhausted(status) || absl::IsOutOfRange(status) ||
         absl::IsFailedPrecondition(status) || absl::IsUnimplemented(status) ||
         IsAboutTheToken(status);
}

// The server checks the token. Empty if it has none that can be read.
std::string SubjectOfToken(const std::string& token) {
  const std::vector<std::string> pieces = absl::StrSplit(token, '.');
  std::string json;
  google::protobuf::Struct claims;
  if (pieces.size() != 3 || !absl::WebSafeBase64Unescape(pieces[1], &json) ||
      !google::protobuf::util::JsonStringToMessage(json, &claims).ok())
    return "";
  return (*claims.mutable_fields())["sub"].string_value();
}

double MaxPushOf(const v1::WorldInfo& world) {
  const auto layer = std::ranges::find_if(world.layers(), &v1::LayerInfo::has_wind);
  return layer != world.layers().end() ? layer->wind().max_push_mps() : 0;
}

absl::Status CheckInterest(const v1::Interest& interest) {
  for (int i = 0; i < interest.places_size(); ++i) {
    const Vec3d place = ToVector(interest.places(i).position_m());
    if (!IsFinite(place)) {
      return Invalid("place %d is (%g, %g, %g); give finite numbers", i, place.x, place.y, place.z);
    }
  }
  if (interest.has_budget_kbps() &&
      !(interest.budget_kbps() >= 1 && std::isfinite(interest.budget_kbps()))) {
    return Invalid("budget_kbps is %g; give a finite number from 1 up", interest.budget_kbps());
  }
  return absl::OkStatus();
}

}  // namespace

// Ids start at random, or the server would take them for retries by an earlier process.
Session::Session(const ClientOptions& options)
    : cache_(options.max_tiles),
      water_(options.max_tiles),
      random_(SeededAtRandom()),
      owner_(options.owner),
      random_owner_(absl::StrFormat("client-%016x", random_())),
      takes_any_world_(options.takes_any_world && options.world.empty()),
      on_frame_(options.on_frame),
      commands_((random_() >> 2) + 1, options.lease_s),
      detail_(absl::StrFormat("leeward-detail-%016x", random_()), random_() >> 2, options.lease_s),
      world_name_(options.world),
      token_(options.token) {}

absl::Status Session::WaitUntilConnected(double timeout_s) const {
  if (!(timeout_s >= 0)) return Invalid("timeout_s is %g; give 0 or more", timeout_s);
  std::unique_lock lock(mutex_);
  state_changed_.wait_for(
      lock, std::chrono::duration<double>(std::min(timeout_s, kLongestWaitS)), [&] {
        return stats_.state == ClientState::kConnected || stats_.state == ClientState::kRefused;
      });
  if (stats_.state == ClientState::kConnected) return absl::OkStatus();
  if (stats_.state == ClientState::kRefused) return stats_.last_error;
  return absl::DeadlineExceededError(
      absl::StrFormat("no frame has come; check the address, and that the server runs%s%s",
                      stats_.last_error.ok() ? "" : ": ", stats_.last_error.message()));
}

void Session::SetToken(std::string token) {
  const std::scoped_lock lock(mutex_);
  if (token == token_) return;
  token_ = std::move(token);
  if (IsAboutTheToken(refusal_)) refusal_ = absl::OkStatus();
  if (stats_.state != ClientState::kRefused || !IsAboutTheToken(stats_.last_error)) return;
  stats_.state = StateBetweenStreams();
  wait_s_ = std::min(wait_s_, backoff_s_);
}

absl::StatusOr<bool> Session::SetInterest(v1::Interest interest, InterestOptions options) {
  LW_RETURN_IF_ERROR(CheckInterest(interest));
  const std::scoped_lock lock(mutex_);
  const bool detail =
      options.detail && !interest.places().empty() && !interest.places(0).has_cell();
  detail_.SetPlace(detail ? std::optional(interest.places(0)) : std::nullopt);
  if (interest_ && interest_options_ == options &&
      interest_->SerializeAsString() == interest.SerializeAsString())
    return false;
  interest_ = std::move(interest);
  interest_options_ = options;
  water_.maker().set_on(options.water == WaterMode::kSurface);
  return !std::exchange(interest_changed_, true);
}

absl::StatusOr<uint64_t> Session::Send(v1::CommandBatch batch, double now_s) {
  std::vector<v1::Emitter> blasts;
  for (const v1::Command& command : batch.commands()) {
    if (command.create_emitter().kind() == v1::EMITTER_KIND_BLAST)
      blasts.push_back(command.create_emitter());
  }
  const std::scoped_lock lock(mutex_);
  LW_ASSIGN_OR_RETURN(const uint64_t id, commands_.Add(std::move(batch), now_s));
  if (stats_.state != ClientState::kConnected) return id;
  for (const v1::Emitter& blast : blasts) Foretell(blast, now_s);
  return id;
}

void Session::Foretell(const v1::Emitter& given, double now_s) {
  Vec3d position_m = ToVector(given.position_m());
  Vec3d direction =
      given.has_direction() ? Normalized(ToVector(given.direction())) : Vec3d{1, 0, 0};
  const auto carry = [&](const OwnBodies::Body& body) {
    position_m = body.state.pose.ToWorld(position_m);
    direction = Rotate(body.state.pose.turn, direction);
  };
  if (!given.has_position_m() || (!given.body().empty() && !own_bodies().Read(given.body(), carry)))
    return;
  BlastCause blast{.position_m = position_m, .speed_mps = static_cast<float>(given.speed_mps())};
  const std::optional<Shape> shape = Shape::From(given.shape());
  if (!shape || (blast.SetShape(*shape, Cast<float>(direction)) && blast.radius_m > 0))
    cache_.Foretell(blast, given.above_ground(), now_s);
}

absl::StatusOr<uint64_t> Session::SetBodies(std::span<const BodyUpdate> updates, double now_s,
                                            bool& wake) {
  const std::scoped_lock lock(mutex_);
  wake = !commands_.bodies().waiting();
  return commands_.SetBodies(updates, now_s);
}

std::optional<v1::CommandResult> Session::TakeResult() {
  const std::scoped_lock lock(mutex_);
  return commands_.TakeResult();
}

v1::Emitter Session::EmitterNamed(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return commands_.EmitterNamed(name);
}

absl::StatusOr<int> Session::FindCell(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (!world_) return absl::UnavailableError("no frame has come yet; wait for one, and ask again");
  return cell_names_.Find(name);
}

std::optional<v1::WorldInfo> Session::world() const {
  const std::scoped_lock lock(mutex_);
  return world_;
}

ClientStats Session::Stats(double now_s) const {
  const std::scoped_lock lock(mutex_);
  ClientStats stats = stats_;
  for (const Arrival& arrival : arrivals_) {
    if (arrival.time_s > now_s - kRateWindowS)
      stats.kbit_per_s += arrival.bytes * 8e-3 / kRateWindowS;
  }
  stats.unanswered_commands = commands_.unanswered();
  stats.cache = cache_.Status(now_s);
  stats.frame_age_s = stats.cache.time_s - stats.cache.frame_time_s;
  return stats;
}

ClientState Session::StateBetweenStreams() const {
  return world_ ? ClientState::kReconnecting : ClientState::kConnecting;
}

bool Session::HasInterestToSend() const {
  return interest_changed_ &&
         (!interest_options_.NeedsLayers() || stats_.state == ClientState::kConnected);
}

void Session::TakeInterest(v1::PlayRequest& request, double now_s) {
  *request.mutable_interest() = *interest_;
  if (interest_options_.NeedsLayers()) {
    request.mutable_interest()->clear_layers();
    for (const v1::LayerInfo& layer : world_->layers()) {
      const WaterMode water = interest_options_.water;
      if (IsWater(layer) ? water == WaterMode::kNone : layer.has_wind() && !interest_options_.wind)
        continue;
      if (layer.tiles().on_request() && !(layer.has_swell() && water == WaterMode::kTiles))
        continue;
      v1::Subscription& subscription = *request.mutable_interest()->add_layers();
      subscription.set_layer(layer.name());
      if (!interest_options_.gameplay_only) continue;
      subscription.set_gameplay_regions(layer.has_wind());
      subscription.set_finest_level(layer.tiles().has_gameplay_level()
                                        ? layer.tiles().gameplay_level()
                                        : world_->gameplay_level());
    }
  }
  interest_changed_ = false;
  interest_sent_s_ = now_s;
}

v1::PlayRequest Session::Begin(double now_s) {
  const std::scoped_lock lock(mutex_);
  began_s_ = heard_s_ = now_s;
  v1::PlayRequest request;
  request.mutable_join()->set_world(world_name_);
  request.mutable_join()->set_owner(owner_.empty() && token_.empty() ? random_owner_ : owner_);
  stream_owner_ = request.join().owner().empty() ? SubjectOfToken(token_) : request.join().owner();
  first_token_ = sent_token_ = token_;
  request.set_token(token_);
  interest_changed_ = interest_.has_value();
  if (HasInterestToSend()) TakeInterest(request, now_s);
  return request;
}

std::optional<v1::PlayRequest> Session::NextRequest(double now_s) {
  const std::scoped_lock lock(mutex_);
  commands_.Maintain(now_s);
  v1::PlayRequest request;
  // It goes alone, so that a stream which it ends takes no commands with it.
  if (sent_token_ != token_) {
    sent_token_ = token_;
    request.set_token(token_);
    return request;
  }
  if (HasInterestToSend() && now_s >= interest_sent_s_ + kInterestPeriodS) {
    TakeInterest(request, now_s);
  }
  if (auto batch = commands_.NextToSend()) {
    *request.mutable_batch() = *std::move(batch);
  } else if (stats_.state == ClientState::kConnected) {
    if (auto command = detail_.NextToSend(now_s)) {
      *request.mutable_batch()->add_commands() = *std::move(command);
    }
  }
  if (!request.has_interest() && !request.has_batch()) return std::nullopt;
  return request;
}

double Session::IdleSeconds(double now_s) const {
  const std::scoped_lock lock(mutex_);
  const double interest_s = interest_sent_s_ + kInterestPeriodS - now_s;
  return std::min(HasInterestToSend() && interest_s > 0 ? interest_s : kUpkeepPeriodS,
                  commands_.SecondsToBodies(now_s).value_or(kUpkeepPeriodS));
}

absl::Status Session::Receive(const v1::PlayResponse& response, double now_s) {
  LW_ASSIGN_OR_RETURN(const v1::Frame frame, OpenFrame(response));
  LW_RETURN_IF_ERROR(cache_.Apply(frame, now_s));
  LW_RETURN_IF_ERROR(water_.Apply(frame, cache_, now_s));
  LW_RETURN_IF_ERROR(volumes_.Apply(frame, cache_));
  LW_RETURN_IF_ERROR(wetness_.Apply(frame, cache_));
  LW_RETURN_IF_ERROR(deformables_.Apply(frame, cache_));
  LW_RETURN_IF_ERROR(bodies_.Apply(frame, cache_));
  if (water_.has_ocean()) water_.maker().Start();
  if (on_frame_) on_frame_(response, frame.has_world());

  const std::scoped_lock lock(mutex_);
  if (frame.has_world()) {
    if (world_) ++stats_.reconnects;
    commands_.bodies().SetBorrowable(frame.world());
    commands_.StartStream({.new_epoch = world_ && world_->epoch() != frame.epoch(),
                           .tick = frame.tick(),
                           .tick_s = frame.world().tick_s(),
                           .max_push_mps = MaxPushOf(frame.world())},
                          now_s);
    detail_.StartStream();
    world_ = frame.world();
    cell_names_ = NamesOfCells(*world_);
    // By the next stream, this may not be the server's only world.
    if (world_name_.empty()) world_name_ = world_->name();
    refusal_ = absl::OkStatus();
    stats_.state = ClientState::kConnected;
    state_changed_.notify_all();
  }
  if (frame.has_terrain() && world_) *world_->mutable_terrain() = frame.terrain();
  for (const v1::CommandResult& result : frame.results()) {
    if (result.id() == 0) {
      v1::CommandResult news = result;
      news.set_id(UINT64_MAX);
      commands_.Report(std::move(news));
      continue;
    }
    commands_.Answer(result, now_s);
    if (detail_.Answer(result, now_s)) commands_.Report(result);
  }
  commands_.bodies().own().Follow(*BodyCache::Reader(bodies_.published()), stream_owner_);
  heard_s_ = now_s;
  Count(frame, response.ByteSizeLong(), now_s);
  return absl::OkStatus();
}

void Session::Count(const v1::Frame& frame, size_t bytes, double now_s) {
  ++stats_.frames;
  stats_.bytes_received += bytes;
  stats_.tick_time_s += kTickTimeGain * (frame.delay_s() - stats_.tick_time_s);
  for (const v1::TileUpdate& update : frame.tiles()) {
    if (!world_->layers(TileKey::Unpack(update.key()).layer).has_wind()) continue;
    stats_.wind_raw_bytes += sizeof(Flowf) * kTileSide * kTileColumns;
    stats_.wind_coded_bytes += update.ByteSizeLong();
  }
  arrivals_.push_back({now_s, bytes});
  while (arrivals_.front().time_s < now_s - kRateWindowS) arrivals_.pop_front();
}

void Session::Jump(bool arrived) {
  cache_.ResetClock();
  if (arrived) {
    cache_.ExpireStaleTiles();
    water_.ExpireStaleTiles();
  }
  const std::scoped_lock lock(mutex_);
  arrivals_.clear();
}

void Session::set_last_error(const absl::Status& error) {
  const std::scoped_lock lock(mutex_);
  stats_.last_error = error;
}

void Session::set_addresses(size_t count) {
  const std::scoped_lock lock(mutex_);
  addresses_ = count;
}

absl::Status Session::CheckSilence(double now_s) const {
  const std::scoped_lock lock(mutex_);
  const bool sparse =
      interest_ && interest_->has_budget_kbps() && interest_->budget_kbps() < kSteadyBudgetKbps;
  const bool hasty = addresses_ > 1 && !sparse && heard_s_ > began_s_;
  const double limit_s = (hasty ? kShortSilenceS : kLongestSilenceS) +
                         (world_ ? world_->ticks_per_frame() * world_->tick_s() : 0);
  if (now_s - heard_s_ < limit_s) return absl::OkStatus();
  return absl::UnavailableError(absl::StrFormat("the server sent nothing for %.0f s", limit_s));
}

void Session::End(const absl::Status& reason, double now_s, bool refused) {
  const std::scoped_lock lock(mutex_);
  // gRPC ends a stream for a message that is too large, and would end the next one for it too.
  const bool oversized =
      absl::IsResourceExhausted(reason) && absl::StrContains(reason.message(), "larger than max");
  commands_.EndStream(oversized ? reason : absl::OkStatus(), now_s);
  commands_.Maintain(now_s);
  // A token that has yet to open a stream deserves its own try.
  refused |= IsRefusal(reason) && (!IsAboutTheToken(reason) || token_ == first_token_);
  // Only the stream that a world's deletion ended was told why.
  const bool still_gone = (stats_.state == ClientState::kRefused || !refusal_.ok()) &&
                          absl::IsNotFound(stats_.last_error) && absl::IsNotFound(reason);
  const absl::Status error = still_gone ? stats_.last_error : reason;
  if (refused) refusal_ = error;
  // Until the turn ends, a client that was refused keeps the reason.
  if (stats_.state != ClientState::kRefused) stats_.last_error = error;
  if (takes_any_world_ && absl::IsNotFound(reason)) world_name_.clear();

  if (heard_s_ - began_s_ > kSoundStreamS) {
    backoff_s_ = 0;
    tried_ = 0;
  }
  wait_s_ = kFirstBackoffS;
  if (++tried_ % addresses_ == 0) {
    EndTurn(error);
  } else if (stats_.state == ClientState::kConnected) {
    stats_.state = StateBetweenStreams();
  }
  state_changed_.notify_all();
  // The jitter spreads out the clients of a server that has restarted.
  wait_s_ *= std::uniform_real_distribution<double>(0.5, 1)(random_);
  ended_s_ = now_s;
}

void Session::EndTurn(const absl::Status& last_error) {
  const absl::Status refusal = std::exchange(refusal_, absl::OkStatus());
  stats_.last_error = refusal.ok() ? last_error : refusal;
  stats_.state = refusal.ok() ? StateBetweenStreams() : ClientState::kRefused;
  backoff_s_ = std::clamp(2 * backoff_s_, kFirstBackoffS, kLongestBackoffS);
  wait_s_ = refusal.ok() ? backoff_s_ : kRefusedBackoffS;
}

double Session::next_stream_s() const {
  const std::scoped_lock lock(mutex_);
  return ended_s_ + wait_s_;
}

}  // namespace leeward
