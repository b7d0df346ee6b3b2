#include "kernels/codec/flow_codec.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "kernels/codec/backlog.h"
#include "kernels/codec/payload.h"
#include "kernels/codec/quantiser.h"

namespace leeward {
namespace {

constexpr size_t kRememberedChanges = 32;

struct Change {
  TileVersion from, to;
  codec::Terms terms;
};

float QualityOf(const codec::TileConstants& constants) {
  return static_cast<float>(constants.quality) / codec::kQualityUnit;
}

int RoundWithin(double value, double low, double high) {
  return static_cast<int>(std::lround(std::clamp(std::isnan(value) ? 0 : value, low, high)));
}

// Adds a payload to a tile's terms, and returns it. An error changes nothing.
absl::StatusOr<codec::Payload> AddPayload(std::string_view payload, bool held,
                                          codec::Terms& terms) {
  absl::StatusOr<codec::Payload> read = codec::ReadPayload(payload);
  if (!read.ok()) return read;
  const bool whole = read->constants.has_value();
  if (!whole && !held) {
    return absl::FailedPreconditionError(
        "a tile's difference came before the whole tile; reconnect to get it whole");
  }
  const codec::Terms* const parts[] = {&read->terms, &terms};
  std::optional<codec::Terms> sum = codec::Sum({parts, whole ? 1u : 2u}, codec::kCoefficientLimit);
  if (!sum) {
    return absl::DataLossError(
        "a tile's coefficient is beyond the limit of 2^21; reconnect to get the tile whole");
  }
  terms = *std::move(sum);
  return read;
}

}  // namespace

struct FlowEncoder::State {
  void Remember(const codec::Terms& change, TileVersion now) {
    if (history.size() == kRememberedChanges) history.pop_front();
    // A copy, which has no spare capacity.
    history.push_back({version, now, change});
  }
  // The oldest change that starts at `from` or later.
  auto Since(TileVersion from) const {
    return std::ranges::lower_bound(history, from, {}, &Change::from);
  }

  codec::Quantiser quantiser;
  std::optional<codec::Terms> followed;  // In its place.
  codec::Backlog backlog;
  codec::TileConstants constants;
  TileVersion version = 0, previous_version = 0;
  std::deque<Change> history;
};

FlowEncoder::FlowEncoder(double quality) : state_(std::make_unique<State>()) {
  state_->constants.quality =
      RoundWithin(quality * codec::kQualityUnit, codec::kLeastQuality, codec::kMostQuality);
}

FlowEncoder::~FlowEncoder() = default;

void FlowEncoder::Take(const FlowTile& tile) {
  State& state = *state_;
  codec::Channels truth;
  codec::ToChannels(tile, QualityOf(state.constants), truth);
  for (codec::Block& block : truth) codec::ForwardDct(block);
  codec::Terms change;
  change.Reserve(kTileCells / 2);
  state.quantiser.Follow(truth, change);
  Enter(change, tile);
}

void FlowEncoder::Take(const codec::Terms& change, const FlowTile& tile) {
  std::optional<codec::Terms>& followed = state_->followed;
  if (!followed) followed.emplace();
  if (!change.empty()) {
    const codec::Terms* const parts[] = {&change, &*followed};
    followed = codec::Sum(parts, std::numeric_limits<int>::max());
  }
  Enter(change, tile);
}

float FlowEncoder::quality() const { return QualityOf(state_->constants); }

void FlowEncoder::Enter(const codec::Terms& change, const FlowTile& tile) {
  state_->backlog.Add(change);
  if (state_->version == 0) SetConstants(tile);
}

bool FlowEncoder::SetConstants(const FlowTile& tile) {
  codec::TileConstants& constants = state_->constants;
  const codec::TileConstants before = constants;
  for (int column = 0; column < kTileColumns; ++column) {
    constants.floors[column] = RoundWithin(tile.floor_m[column] / kFloorStepM,
                                           -codec::kMostFloorSteps, codec::kMostFloorSteps);
  }
  for (int cell = 0; cell < kTileCells; ++cell)
    constants.walls[cell] = tile.walls[cell] % (1 << codec::kWallBits);
  return !std::ranges::equal(before.floors, constants.floors) ||
         !std::ranges::equal(before.walls, constants.walls);
}

void FlowEncoder::Refit(const FlowTile& tile) {
  if (!SetConstants(tile)) return;
  state_->history.clear();
  state_->version = state_->previous_version = 0;
}

Demand FlowEncoder::demand() const { return state_->backlog.demand(state_->version == 0); }

bool FlowEncoder::Publish(TileVersion now, float cut) {
  State& state = *state_;
  LW_ASSERT(now > state.version);
  const codec::Terms change = state.backlog.Release(cut, state.version == 0);
  if (state.version != 0) {
    if (change.empty()) return false;
    state.Remember(change, now);
  }
  state.previous_version = std::exchange(state.version, now);
  return true;
}

absl::Status FlowEncoder::Follow(std::string_view payload, TileVersion now) {
  State& state = *state_;
  if (!state.followed) state.followed.emplace();
  const absl::StatusOr<codec::Payload> read =
      AddPayload(payload, state.version != 0, *state.followed);
  if (!read.ok()) return read.status();
  if (read->constants) {
    state.constants = *read->constants;
    state.history.clear();
    state.version = 0;
  } else {
    state.Remember(read->terms, now);
  }
  state.previous_version = std::exchange(state.version, now);
  return absl::OkStatus();
}

TileVersion FlowEncoder::version() const { return state_->version; }

TileVersion FlowEncoder::After(TileVersion from) const {
  // What nearly every client asks, in every frame.
  if (from != 0 && from == state_->previous_version) return state_->version;
  const auto change = state_->Since(from);
  return change != state_->history.end() && change->from == from ? change->to : 0;
}

std::string FlowEncoder::EncodeWhole() const {
  const State& state = *state_;
  return codec::WritePayload(
      &state.constants,
      state.backlog.TakenFrom(state.followed ? *state.followed : state.quantiser.Whole()));
}

std::string FlowEncoder::EncodeDifference(TileVersion from, TileVersion to) const {
  LW_ASSERT(After(from) != 0 && to > from);
  std::array<const codec::Terms*, kRememberedChanges> parts{};
  size_t count = 0;
  for (auto change = state_->Since(from); change != state_->history.end() && change->to <= to;
       ++change) {
    parts[count++] = &change->terms;
  }
  if (count == 1) return codec::WritePayload(nullptr, *parts[0]);
  return codec::WritePayload(nullptr,
                             *codec::Sum({parts.data(), count}, 2 * codec::kCoefficientLimit));
}

struct FlowDecoder::State {
  std::optional<codec::TileConstants> constants;
  codec::Terms terms;
};

FlowDecoder::FlowDecoder() : state_(std::make_unique<State>()) {}

FlowDecoder::~FlowDecoder() = default;

absl::Status FlowDecoder::Apply(std::string_view payload) {
  const absl::StatusOr<codec::Payload> read =
      AddPayload(payload, state_->constants.has_value(), state_->terms);
  if (read.ok() && read->constants) state_->constants = read->constants;
  return read.status();
}

void FlowDecoder::Reconstruct(FlowTile& tile) const {
  LW_ASSERT(state_->constants.has_value());
  codec::Channels channels{};
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    const std::span<const codec::Term> terms = state_->terms.channel(channel);
    for (const codec::Term term : terms) {
      channels[channel][codec::kScan.index_of_rank[term.rank]] = static_cast<float>(term.value);
    }
    if (!terms.empty()) codec::InverseDct(channels[channel]);
  }
  codec::FromChannels(channels, QualityOf(*state_->constants), tile);
  for (int column = 0; column < kTileColumns; ++column) {
    tile.floor_m[column] = static_cast<float>(state_->constants->floors[column]) * kFloorStepM;
  }
  std::ranges::copy(state_->constants->walls, tile.walls);
}

}  // namespace leeward
