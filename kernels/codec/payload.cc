#include "kernels/codec/payload.h"

#include "kernels/codec/syntax.h"
#include "kernels/status.h"

namespace leeward::codec {
namespace {

constexpr int kFormat = 1;
constexpr int kWhole = 1, kDifference = 2, kWholeWithWalls = 3;

int KindOf(const TileConstants* constants) {
  if (constants == nullptr) return kDifference;
  return constants->walls == decltype(constants->walls){} ? kWhole : kWholeWithWalls;
}

absl::Status Damaged(size_t bytes) {
  return absl::DataLossError(absl::StrFormat(
      "a tile's payload of %d bytes is truncated or damaged; reconnect to get it whole", bytes));
}

}  // namespace

std::string WritePayload(const TileConstants* constants, const Terms& terms) {
  const int kind = KindOf(constants);
  std::string header;
  header.reserve(16 + terms.size());
  header.push_back(static_cast<char>(kFormat << 4 | kind));
  if (constants) {
    header.push_back(static_cast<char>(constants->quality & 255));
    header.push_back(static_cast<char>(constants->quality >> 8));
  }
  RangeEncoder coder(std::move(header));
  Models models(constants != nullptr);
  if (constants) PutFloors(coder, models, *constants);
  if (kind == kWholeWithWalls) PutWalls(coder, *constants);
  PutTerms(coder, models, terms);
  return std::move(coder).Finish();
}

absl::StatusOr<Payload> ReadPayload(std::string_view bytes) {
  if (bytes.empty()) return Damaged(0);
  const auto byte = [&](int i) -> int { return static_cast<uint8_t>(bytes[i]); };
  const int format = byte(0) >> 4, kind = byte(0) & 15;
  if (format != kFormat) {
    return absl::UnimplementedError(
        absl::StrFormat("a tile has format %d, and this client reads format %d; update the client",
                        format, kFormat));
  }
  const bool whole = kind == kWhole || kind == kWholeWithWalls;
  const size_t header_size = whole ? 3 : 1;
  if ((!whole && kind != kDifference) || bytes.size() < header_size) {
    return Damaged(bytes.size());
  }
  Payload payload;
  payload.terms.Reserve(std::min<size_t>(3 * bytes.size(), kFlowChannels * kTileCells));
  RangeDecoder coder(bytes.substr(header_size));
  Models models(whole);
  if (whole) {
    const int quality = byte(1) | byte(2) << 8;
    if (quality < kLeastQuality || quality > kMostQuality) return Damaged(bytes.size());
    payload.constants = TileConstants{quality};
    if (!GetFloors(coder, models, *payload.constants)) return Damaged(bytes.size());
    if (kind == kWholeWithWalls) GetWalls(coder, *payload.constants);
    if (KindOf(&*payload.constants) != kind) return Damaged(bytes.size());
  }
  if (!GetTerms(coder, models, payload.terms) || !coder.EndedCleanly()) {
    return Damaged(bytes.size());
  }
  return payload;
}

}  // namespace leeward::codec
