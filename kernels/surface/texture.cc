#include "kernels/surface/texture.h"

#include <algorithm>
#include <cstring>

#include "kernels/codec/even_numbers.h"

namespace leeward::surface {
namespace {

// Walks a change in the order of its bits. `Coder` either reads them or writes them.
//
// A texel is predicted from its old code and the changes of its neighbours to the west and south.
// Their sizes choose its model.
template <class Coder>
bool Walk(Coder& coder, const Texture* target, Texture& texture) {
  const int side = texture.side, blocks = side / kBlockSide;
  codec::Chance block_chances[3] = {3968, 2048, 512};
  codec::SignedModel models[2][8];
  std::vector<int8_t> changes(texture.codes.size());
  std::vector<bool> changed(blocks);
  for (int block = 0; block < 2 * blocks * blocks; ++block) {
    const int column = block % blocks, first = (block / blocks * side + column) * kBlockSide;
    bool differs = false;
    for (int at = first; target != nullptr && at < first + kBlockSide * side; at += side)
      differs |= std::memcmp(&texture.codes[at], &target->codes[at], kBlockSide) != 0;
    const int context = (column > 0 && changed[column - 1] ? 1 : 0) + (changed[column] ? 1 : 0);
    changed[column] = coder.Bit(differs, block_chances[context]);
    for (int texel = 0; changed[column] && texel < kBlockSide * kBlockSide; ++texel) {
      const int at = first + texel / kBlockSide * side + texel % kBlockSide,
                old = texture.codes[at];
      const int west = at % side > 0 ? changes[at - 1] : 0,
                south = at >= side ? changes[at - side] : 0;
      const int corner = at % side > 0 && at >= side ? changes[at - side - 1] : 0;
      const int guess = std::clamp(
          old + std::clamp(west + south - corner, std::min(west, south), std::max(west, south)), 0,
          kTopCode);
      const int spread =
          std::min(codec::ClassOf(std::abs(west - corner) + std::abs(south - corner)), 3);
      const int code =
          guess + coder.Signed(target != nullptr ? target->codes[at] - guess : 0,
                               models[old == 0 ? 1 : 0][2 * spread + (guess != old ? 1 : 0)]);
      if (code < 0 || code > kTopCode) return false;
      changes[at] = static_cast<int8_t>(code - old);
      texture.codes[at] = code;
    }
  }
  return true;
}

}  // namespace

std::string EncodeChange(const Texture& before, const Texture& after) {
  codec::Writer writer;
  Texture texture = before;
  Walk(writer, &after, texture);
  return std::move(writer).Finish();
}

absl::Status ApplyChange(std::string_view change, Texture& texture) {
  codec::Reader reader(change);
  if (Walk(reader, nullptr, texture) && reader.EndedCleanly()) return absl::OkStatus();
  return absl::DataLossError("a surface's texture is damaged; start a new stream");
}

}  // namespace leeward::surface
