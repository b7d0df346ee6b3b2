#include "kernels/codec/surface_codec.h"

#include <algorithm>
#include <numbers>

#include "kernels/codec/census.h"
#include "kernels/codec/syntax.h"
#include "kernels/codec/vectorised.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int kFormat = 1;
constexpr int kWhole = 4, kDifference = 5;
constexpr size_t kRememberedChanges = 32;
// In steps. At 0.5 a value that sits between two integers would flicker.
// The errors of coefficients average out over a tile, so theirs is wider.
constexpr float kDeadZone = 0.65f, kSmoothDeadZone = 0.85f;
// Of the moves of a tile's coefficients. So little is not worth an update's own bytes.
constexpr int kSlightestSquares = 12;
constexpr int kLimit = 1 << 24;  // No value is larger.
constexpr int kContexts = 8;
constexpr codec::Census::Costs kCosts = {14, 8.2f, 0.66f, 0.7f};

// The orthonormal DCT-II's matrix, or its transpose.
SurfacePlane Cosines(bool transposed) {
  SurfacePlane matrix{};
  for (int i = 0; i < kSurfaceNodes; ++i) {
    const int row = i / kSurfaceSide, column = i % kSurfaceSide;
    const int frequency = transposed ? column : row, node = transposed ? row : column;
    matrix[i] =
        static_cast<float>(std::sqrt((frequency == 0 ? 1.0 : 2.0) / kSurfaceSide) *
                           std::cos(std::numbers::pi * (node + 0.5) * frequency / kSurfaceSide));
  }
  return matrix;
}

SurfacePlane Multiply(const SurfacePlane& a, const SurfacePlane& b) {
  return codec::RunVectorised([&] {
    SurfacePlane product{};
    for (int row = 0; row < kSurfaceNodes; row += kSurfaceSide) {
      for (int k = 0; k < kSurfaceSide; ++k) {
#pragma GCC unroll 1
        for (int x = 0; x < kSurfaceSide; ++x)
          product[row + x] += a[row + k] * b[k * kSurfaceSide + x];
      }
    }
    return product;
  });
}

SurfacePlane Transform(const SurfacePlane& plane, bool inverse) {
  static const SurfacePlane matrices[] = {Cosines(false), Cosines(true)};
  return Multiply(Multiply(matrices[inverse], plane), matrices[!inverse]);
}

// A number is about as large as those to its west and south.
struct Models {
  Models() {
    extent.fill(2048);
    for (int context = 0; context < kContexts; ++context) {
      for (int i = 0; i < codec::kChancesPerModel; ++i) {
        constexpr codec::Chance kStops[] = {512, 1280, 2304, 3328};
        sizes[context][i] = kStops[std::clamp(i + 3 - context, 0, 3)];
      }
    }
  }
  codec::NumberModel& SizeAt(const std::array<int32_t, kSurfaceNodes>& sent, int node) {
    const int west = node % kSurfaceSide > 0 ? std::abs(sent[node - 1]) : 0;
    const int south = node >= kSurfaceSide ? std::abs(sent[node - kSurfaceSide]) : west;
    return sizes[node == 0
                     ? 3
                     : std::min(codec::ClassOf(south + (node % kSurfaceSide > 0 ? west : south)),
                                kContexts - 1)];
  }

  codec::NumberModel extent{};
  std::array<codec::NumberModel, kContexts> sizes{};
};

// Continues the plane through the nodes to the west, south and south-west.
int32_t Predict(std::span<const int32_t> values, int node) {
  const bool west = node % kSurfaceSide > 0, south = node >= kSurfaceSide;
  return (west ? values[node - 1] : 0) + (south ? values[node - kSurfaceSide] : 0) -
         (west && south ? values[node - kSurfaceSide - 1] : 0);
}

std::string Write(int kind, SurfaceFormat format, std::span<const int32_t> all) {
  codec::RangeEncoder coder(std::string(1, static_cast<char>(kFormat << 4 | kind)));
  Models models;
  for (size_t channel = 0; channel < format.size(); ++channel) {
    const std::span values = all.subspan(channel * kSurfaceNodes, kSurfaceNodes);
    std::array<int32_t, kSurfaceNodes> sent{};
    int width = 0, height = 0;
    for (int node = 0; node < kSurfaceNodes; ++node) {
      sent[node] =
          values[node] - (kind == kWhole && !format[channel].smooth ? Predict(values, node) : 0);
      if (sent[node] == 0) continue;
      width = std::max(width, node % kSurfaceSide + 1);
      height = node / kSurfaceSide + 1;
    }
    codec::PutNumber(coder, models.extent, height);
    if (height > 0) coder.PutPlain(width - 1, 4);
    for (int i = 0; i < width * height; ++i) {
      const int node = i / width * kSurfaceSide + i % width;
      codec::PutNumber(coder, models.SizeAt(sent, node), std::abs(sent[node]));
      if (sent[node] != 0) coder.PutPlain(sent[node] < 0, 1);
    }
  }
  return std::move(coder).Finish();
}

// Adds a channel to `values`, which are zeros for a whole tile.
bool ReadChannel(codec::RangeDecoder& coder, Models& models, bool predicted,
                 std::span<int32_t> values) {
  const int height = codec::GetNumber(coder, models.extent);
  if (height > kSurfaceSide) return false;
  const int width = height > 0 ? static_cast<int>(coder.GetPlain(4)) + 1 : 0;
  std::array<int32_t, kSurfaceNodes> sent{};
  for (int i = 0; i < width * height; ++i) {
    const int node = i / width * kSurfaceSide + i % width;
    const int size = codec::GetNumber(coder, models.SizeAt(sent, node));
    sent[node] = size != 0 && coder.GetPlain(1) != 0 ? -size : size;
  }
  for (int node = 0; node < kSurfaceNodes; ++node) {
    values[node] += sent[node] + (predicted ? Predict(values, node) : 0);
    if (std::abs(values[node]) > kLimit) return false;
  }
  return true;
}

// What a payload makes of `held`, which is empty before the first.
absl::StatusOr<std::vector<int32_t>> ReadSurface(std::string_view payload, SurfaceFormat format,
                                                 const std::vector<int32_t>& held) {
  const int header = payload.empty() ? kFormat << 4 : static_cast<uint8_t>(payload[0]);
  if (header >> 4 != kFormat) {
    return absl::UnimplementedError(
        absl::StrFormat("a tile has format %d, and this client reads format %d; update the client",
                        header >> 4, kFormat));
  }
  const int kind = header & 15;
  if (kind == kDifference && held.empty()) {
    return absl::FailedPreconditionError(
        "a tile's difference came before the whole tile; reconnect to get it whole");
  }
  std::vector<int32_t> next =
      kind == kDifference ? held : std::vector<int32_t>(format.size() * kSurfaceNodes);
  bool sound = kind == kWhole || kind == kDifference;
  codec::RangeDecoder coder(sound ? payload.substr(1) : "");
  Models models;
  for (size_t channel = 0; channel < format.size() && sound; ++channel) {
    sound = ReadChannel(coder, models, kind == kWhole && !format[channel].smooth,
                        std::span(next).subspan(channel * kSurfaceNodes, kSurfaceNodes));
  }
  if (!sound || !coder.EndedCleanly()) {
    return absl::DataLossError(absl::StrFormat(
        "a tile's payload of %d bytes is truncated or damaged; reconnect to get it whole",
        payload.size()));
  }
  return next;
}

}  // namespace

void SurfaceEncoder::Take(const SurfaceTile& tile) {
  waiting_.clear();
  for (int channel = 0; channel < std::ssize(format_); ++channel) {
    const SurfacePlane truth =
        format_[channel].smooth ? Transform(tile[channel], false) : tile[channel];
    const float per_step = 1 / format_[channel].step;
    const float dead_zone = format_[channel].smooth ? kSmoothDeadZone : kDeadZone;
    for (int node = 0; node < kSurfaceNodes; ++node) {
      const int32_t held = held_[channel * kSurfaceNodes + node];
      const float steps = truth[node] * per_step;
      // NaN changes nothing.
      if (!(std::fabs(steps - static_cast<float>(held)) > (version_ == 0 ? 0.5f : dead_zone)))
        continue;
      const auto next = static_cast<int32_t>(std::lround(Clamp<float>(steps, -kLimit, kLimit)));
      if (next != held) waiting_.push_back({channel * kSurfaceNodes + node, next - held});
    }
  }
  int64_t squares = 0;
  for (const Move& move : waiting_) squares += int64_t{move.by} * move.by;
  if (version_ != 0 && format_[0].smooth && squares <= kSlightestSquares) waiting_.clear();
}

Demand SurfaceEncoder::demand() const {
  codec::Census census;
  for (const Move& move : waiting_) census.Add(move.by, 0);
  return census.DemandAt(kCosts);
}

bool SurfaceEncoder::Publish(TileVersion now, float cut) {
  std::vector<Move> moves = std::exchange(waiting_, {});
  if (cut > 0) {
    codec::Census census;
    for (const Move& move : moves) census.Add(move.by, 0);
    census.SetCut(cut);
    for (const Move& move : std::exchange(moves, {}))
      (census.Passes(move.by, 0) ? moves : waiting_).push_back(move);
  }
  for (const Move& move : moves) held_[move.index] += move.by;
  if (version_ != 0 && moves.empty()) return false;
  Remember(std::move(moves), now);
  return true;
}

absl::Status SurfaceEncoder::Follow(std::string_view payload, TileVersion now) {
  absl::StatusOr<std::vector<int32_t>> next = ReadSurface(payload, format_, held_);
  if (!next.ok()) return next.status();
  std::vector<Move> moves;
  for (int index = 0; index < std::ssize(held_); ++index) {
    if ((*next)[index] != held_[index]) moves.push_back({index, (*next)[index] - held_[index]});
  }
  held_ = *std::move(next);
  Remember(std::move(moves), now);
  return absl::OkStatus();
}

void SurfaceEncoder::Remember(std::vector<Move> moves, TileVersion now) {
  if (history_.size() == kRememberedChanges) history_.pop_front();
  if (version_ != 0) history_.push_back({version_, now, std::move(moves)});
  version_ = now;
}

TileVersion SurfaceEncoder::After(TileVersion from) const {
  const auto change = std::ranges::lower_bound(history_, from, {}, &Change::from);
  return change != history_.end() && change->from == from ? change->to : 0;
}

std::string SurfaceEncoder::EncodeWhole() const { return Write(kWhole, format_, held_); }

std::string SurfaceEncoder::EncodeDifference(TileVersion from, TileVersion to) const {
  std::vector<int32_t> sum(held_.size());
  for (const Change& change : history_) {
    if (change.from < from || change.to > to) continue;
    for (const Move& move : change.moves) sum[move.index] += move.by;
  }
  return Write(kDifference, format_, sum);
}

absl::Status SurfaceDecoder::Apply(std::string_view payload) {
  absl::StatusOr<std::vector<int32_t>> next = ReadSurface(payload, format_, held_);
  if (!next.ok()) return next.status();
  held_ = *std::move(next);
  return absl::OkStatus();
}

SurfaceTile SurfaceDecoder::Reconstruct() const {
  SurfaceTile tile(format_.size());
  for (size_t channel = 0; channel < format_.size(); ++channel) {
    for (int node = 0; node < kSurfaceNodes; ++node) {
      tile[channel][node] =
          static_cast<float>(held_[channel * kSurfaceNodes + node]) * format_[channel].step;
    }
    if (format_[channel].smooth) tile[channel] = Transform(tile[channel], true);
  }
  return tile;
}

}  // namespace leeward
