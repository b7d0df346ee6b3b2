#include "server/layers/saving/layer_snapshot.h"

#include <algorithm>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr size_t kBytesAtOnce = 4 << 20;

size_t BytesOf(std::span<const LayerSnapshot::Block> blocks) {
  size_t bytes = 0;
  for (const LayerSnapshot::Block& block : blocks) bytes += block.bytes;
  return bytes;
}

}  // namespace

absl::Status LayerSnapshot::ForEachNear(const BlockUse& use, size_t first, size_t end) const {
  end = std::min(end, blocks.size());
  std::vector<std::byte> fetched;
  std::span<const std::byte> rest;
  if (!kept) rest = std::span(data).subspan(BytesOf(std::span(blocks).first(first)));
  for (size_t index = first, fetched_until = first; index < end; ++index) {
    if (kept && index == fetched_until) {
      size_t bytes = 0;
      while (fetched_until < end && bytes < kBytesAtOnce) bytes += blocks[fetched_until++].bytes;
      fetched.resize(bytes);
      LW_RETURN_IF_ERROR(kept->Read(index, fetched_until, fetched));
      rest = fetched;
    }
    use(blocks[index].key, rest.first(blocks[index].bytes));
    rest = rest.subspan(blocks[index].bytes);
  }
  return absl::OkStatus();
}

absl::Status LayerSnapshot::ForEach(const BlockUse& use) const {
  LW_RETURN_IF_ERROR(ForEachNear(use));
  return far ? far->ForEach(use) : absl::OkStatus();
}

absl::StatusOr<LayerSnapshot> LayerSnapshot::Fetched() const {
  LayerSnapshot fetched = *this;
  if (!kept) return fetched;
  fetched.kept = nullptr;
  fetched.data.resize(BytesOf(blocks));
  LW_RETURN_IF_ERROR(kept->Read(0, blocks.size(), fetched.data));
  return fetched;
}

absl::StatusOr<LayerSnapshot> BringNear(const LayerSnapshot& snapshot) {
  LayerSnapshot near{.message = snapshot.message};
  LW_RETURN_IF_ERROR(snapshot.ForEach(std::bind_front(&LayerSnapshot::Add, &near)));
  return near;
}

}  // namespace leeward
