#include "kernels/volume/codec.h"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "kernels/codec/syntax.h"

namespace leeward {
namespace {

constexpr int kFormat = 1;
constexpr int kWhole = 8, kDifference = 9;
// Over the root of a flow cell's width, in metres, as speeds under gravity are.
constexpr double kFlowQuality = 0.16;
// A drop for every so many cells on the box's floor.
constexpr int kCellsADrop = 16, kMostDrops = 1024;
constexpr int kDropSteps = 8;  // Across a cell.
constexpr float kDropStepMps = 0.5f;

VolumeBox FlowTilesOf(const VolumeBox& box, int flow_level) { return box.Coarser(flow_level + 3); }
Vec3i CellOf(const Vec3i& tile, int cell) {
  return tile * kTileSide + Vec3i{cell % 8, cell / 8 % 8, cell / 64};
}
int PlaceBits(int cells) { return std::bit_width(static_cast<unsigned>(cells * kDropSteps - 1)); }

codec::NumberModel EvenModel() {
  codec::NumberModel model;
  model.fill(2048);
  return model;
}

void PutSpray(codec::RangeEncoder& coder, const VolumeBox& box, const std::vector<Drop>& spray) {
  codec::NumberModel counts = EvenModel(), speeds = EvenModel();
  codec::PutNumber(coder, counts, spray.size());
  for (const Drop& drop : spray) {
    for (int axis = 0; axis < 3; ++axis) {
      const double at = (drop.position_m[axis] - box.origin_m[axis]) / box.cell_m * kDropSteps;
      coder.PutPlain(static_cast<uint32_t>(Clamp(at, 0.0, box.cells[axis] * kDropSteps - 1.0)),
                     PlaceBits(box.cells[axis]));
      const auto steps =
          static_cast<int>(std::lround(Clamp(drop.velocity_mps[axis], -1e3f, 1e3f) / kDropStepMps));
      codec::PutNumber(coder, speeds, std::abs(steps));
      if (steps != 0) coder.PutPlain(steps < 0, 1);
    }
  }
}

bool GetSpray(codec::RangeDecoder& coder, const VolumeBox& box, std::vector<Drop>& spray) {
  codec::NumberModel counts = EvenModel(), speeds = EvenModel();
  const int count = codec::GetNumber(coder, counts);
  if (count > kMostDrops) return false;
  spray.resize(count);
  for (Drop& drop : spray) {
    for (int axis = 0; axis < 3; ++axis) {
      drop.position_m[axis] =
          box.origin_m[axis] +
          (coder.GetPlain(PlaceBits(box.cells[axis])) + 0.5) * box.cell_m / kDropSteps;
      const int steps = codec::GetNumber(coder, speeds);
      drop.velocity_mps[axis] =
          (steps != 0 && coder.GetPlain(1) != 0 ? -steps : steps) * kDropStepMps;
    }
  }
  return true;
}

void AppendPart(std::string& bytes, std::string_view part) {
  size_t length = part.size();
  for (; length >= 128; length >>= 7) bytes += static_cast<char>(length | 128);
  bytes += static_cast<char>(length);
  bytes += part;
}

std::optional<std::string_view> TakePart(std::string_view& bytes) {
  size_t length = 0;
  for (int shift = 0; shift < 28 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    length |= size_t{byte & 127U} << shift;
    if (byte >= 128) continue;
    if (length > bytes.size()) break;
    return std::exchange(bytes, bytes.substr(length)).substr(0, length);
  }
  return std::nullopt;
}

bool TakeCells(std::string_view& bytes, VolumeKind kind, const VolumeBox& box,
               const codec::CellCodes& before, codec::CellCodes& codes, std::vector<Drop>& spray) {
  const std::optional<std::string_view> cells = TakePart(bytes);
  if (!cells) return false;
  codec::RangeDecoder coder(*cells);
  return codec::GetCells(coder, kind, box, before, codes) && GetSpray(coder, box, spray) &&
         coder.EndedCleanly();
}

}  // namespace

VolumeEncoder::VolumeEncoder(VolumeKind kind, const VolumeBox& finest, int level)
    : kind_(kind),
      box_(finest.Coarser(level)),
      flow_level_(FlowLevelOf(finest)),
      codes_(codec::CountCodes(kind, box_)) {
  const double quality = kFlowQuality / std::sqrt(box_.Coarser(flow_level_).cell_m);
  while (std::ssize(flows_) < FlowTilesOf(box_, flow_level_).count()) flows_.emplace_back(quality);
}

bool VolumeEncoder::Update(const QuantisedVolume& quantised) {
  codec::CellCodes codes = codes_;
  codec::QuantiseCells(quantised, codes);
  bool changed = version_++ == 0 || codes != codes_ || !spray_.empty() || !quantised.spray.empty();
  std::vector<TileVersion> versions;
  const VolumeBox flow_box = quantised.flow_box();
  FlowTile tile{};
  FlowTilesOf(box_, flow_level_).ForEachCell([&](const Vec3i& place, int index) {
    for (int cell = 0; cell < kTileCells; ++cell) {
      quantised.flows[flow_box.IndexOf(flow_box.Nearest(CellOf(place, cell)))].ForEachChannel(
          [&](int channel, float value) { tile.planes[channel][cell] = value; });
    }
    versions.push_back(flows_[index].version());
    changed |= flows_[index].Update(tile, version_);
  });
  if (!changed) return false;
  before_ = std::exchange(codes_, std::move(codes));
  flows_before_ = std::move(versions);
  const size_t count = std::min<size_t>(
      quantised.spray.size(), std::clamp(box_.cells.x * box_.cells.y / kCellsADrop, 1, kMostDrops));
  spray_.resize(count);
  for (size_t i = 0; i < count; ++i)
    spray_[i] = quantised.spray[i * quantised.spray.size() / count];
  return true;
}

absl::Status VolumeEncoder::Follow(std::string_view payload) {
  const bool whole = version_++ == 0;
  bool sound =
      payload.starts_with(static_cast<char>(kFormat << 4 | (whole ? kWhole : kDifference)));
  payload.remove_prefix(sound ? 1 : 0);
  before_ = codes_;
  sound = sound && TakeCells(payload, kind_, box_, before_, codes_, spray_);
  flows_before_.clear();
  for (FlowEncoder& flow : flows_) {
    flows_before_.push_back(flow.version());
    const std::optional<std::string_view> part = TakePart(payload);
    sound = sound && part && ((!whole && part->empty()) || flow.Follow(*part, version_).ok());
  }
  return sound ? absl::OkStatus() : absl::DataLossError("a volume's payload is damaged");
}

std::string VolumeEncoder::Encode(bool whole) const {
  codec::RangeEncoder coder(
      std::string(1, static_cast<char>(kFormat << 4 | (whole ? kWhole : kDifference))));
  codec::PutCells(coder, kind_, box_, whole ? codec::CellCodes(codes_.size()) : before_, codes_);
  PutSpray(coder, box_, spray_);
  const std::string cells = std::move(coder).Finish();
  std::string bytes = cells.substr(0, 1);
  AppendPart(bytes, std::string_view(cells).substr(1));
  for (size_t tile = 0; tile < flows_.size(); ++tile) {
    const FlowEncoder& flow = flows_[tile];
    AppendPart(bytes, whole ? flow.EncodeWhole()
                      : flows_before_[tile] == flow.version()
                          ? ""
                          : flow.EncodeDifference(flows_before_[tile], flow.version()));
  }
  return bytes;
}

VolumeDecoder::VolumeDecoder(VolumeKind kind, const VolumeBox& finest, int level)
    : kind_(kind), box_(finest.Coarser(level)), flow_level_(FlowLevelOf(finest)) {}

absl::StatusOr<QuantisedVolume> VolumeDecoder::Apply(std::string_view payload) {
  const int header = payload.empty() ? kFormat << 4 : static_cast<uint8_t>(payload[0]);
  if (header >> 4 != kFormat) {
    return absl::UnimplementedError(absl::StrFormat(
        "a volume has format %d, and this client reads format %d; update the client", header >> 4,
        kFormat));
  }
  const bool whole = (header & 15) == kWhole;
  QuantisedVolume quantised{kind_, box_, flow_level_};
  if ((whole || ((header & 15) == kDifference && !codes_.empty())) &&
      Read(payload.substr(1), whole, quantised))
    return quantised;
  codes_.clear();
  return absl::DataLossError(absl::StrFormat(
      "a volume's payload of %d bytes is damaged or out of turn; reconnect to get it whole",
      payload.size()));
}

bool VolumeDecoder::Read(std::string_view bytes, bool whole, QuantisedVolume& quantised) {
  if (whole) {
    codes_.assign(codec::CountCodes(kind_, box_), 0);
    flows_ = std::deque<FlowDecoder>(FlowTilesOf(box_, flow_level_).count());
  }
  codec::CellCodes codes;
  if (!TakeCells(bytes, kind_, box_, codes_, codes, quantised.spray)) return false;
  for (FlowDecoder& flow : flows_) {
    const std::optional<std::string_view> part = TakePart(bytes);
    if (!part || ((whole || !part->empty()) && !flow.Apply(*part).ok())) return false;
  }
  codes_ = std::move(codes);
  codec::ReconstructCells(codes_, quantised);
  const VolumeBox flow_box = quantised.flow_box();
  quantised.flows.resize(flow_box.count());
  FlowTile tile;
  FlowTilesOf(box_, flow_level_).ForEachCell([&](const Vec3i& place, int index) {
    flows_[index].Reconstruct(tile);
    for (int cell = 0; cell < kTileCells; ++cell) {
      if (const Vec3i at = CellOf(place, cell); flow_box.Holds(at))
        quantised.flows[flow_box.IndexOf(at)] = tile.at(cell);
    }
  });
  return bytes.empty();
}

}  // namespace leeward
