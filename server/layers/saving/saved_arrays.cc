#include "server/layers/saving/saved_arrays.h"

#include <mutex>

#include "kernels/device/buffer.h"

namespace leeward {
namespace {

// Of pieces that must be arranged, and stay in the cache until they are.
constexpr int64_t kFloatsAtOnce = 1 << 16;

std::span<float> FloatsIn(std::span<std::byte> bytes) {
  return {reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)};
}

}  // namespace

// It has a device of its own, so it can be read while the world goes on, or after it has gone.
class SavedArrays::OnCard final : public KeptBlocks {
 public:
  explicit OnCard(const Device& like) : device_(like.OpenSibling()), copy_(*device_) {}

  // False if there is no room. Otherwise it takes the arrays' pieces.
  bool Take(SavedArrays& arrays) {
    const std::lock_guard lock(mutex_);
    copy_.Resize(arrays.floats_);
    device_->Wait();
    if (!device_->status().ok()) return false;
    int64_t first = 0;
    for (const auto& [device, values] : arrays.parts_) {
      device->Copy(copy_.view().Part(first, values.size()), values);
      first += values.size();
    }
    for (const Part& part : arrays.parts_) part.device->Wait();
    arrays.parts_ = {{device_.get(), copy_.const_view()}};
    arrays_ = std::move(arrays);
    return true;
  }

  absl::Status Read(size_t first, size_t end, std::span<std::byte> bytes) const override {
    const std::lock_guard lock(mutex_);
    arrays_.Read(first, end, FloatsIn(bytes));
    return device_->status();
  }
  absl::Status status() const override {
    const std::lock_guard lock(mutex_);
    return device_->status();
  }

 private:
  mutable std::mutex mutex_;
  const std::unique_ptr<Device> device_;
  Buffer<float> copy_;
  SavedArrays arrays_;
};

int64_t SavedArrays::Add(const DeviceArrays& arrays) {
  for (const View<const float>& values : arrays.parts) parts_.push_back({arrays.device, values});
  return std::exchange(floats_, floats_ + arrays.floats());
}

void SavedArrays::AddPiece(uint64_t key, int64_t first, int64_t floats) {
  if (blocks_.empty() || blocks_.back().key != key) {
    blocks_.push_back({key});
    first_pieces_.push_back(pieces_.size());
  }
  pieces_.push_back({first, floats});
  blocks_.back().bytes += floats * sizeof(float);
  ++first_pieces_.back();
}

void SavedArrays::SaveTo(LayerSnapshot& snapshot) && {
  snapshot.blocks = blocks_;
  // One that another snapshot shares must stay as it is.
  auto card = std::dynamic_pointer_cast<OnCard>(std::exchange(snapshot.kept, nullptr));
  if (!parts_.empty() && parts_.front().device->is_asynchronous()) {
    if (card.use_count() != 1) card = std::make_shared<OnCard>(*parts_.front().device);
    if (card->Take(*this)) {
      snapshot.kept = std::move(card);
      snapshot.data = {};
      return;
    }
  }
  size_t bytes = 0;
  for (const LayerSnapshot::Block& block : blocks_) bytes += block.bytes;
  snapshot.data.resize(bytes);
  Read(0, blocks_.size(), FloatsIn(snapshot.data));
}

void SavedArrays::Fetch(Piece piece, float* to) const {
  for (const auto& [device, values] : parts_) {
    if (piece.first < values.size()) {
      const int64_t count = std::min(piece.floats, values.size() - piece.first);
      device->Fetch(values.Part(piece.first, count), {to, static_cast<size_t>(count)});
      to += count;
      piece.floats -= count;
    }
    piece.first = std::max<int64_t>(piece.first - values.size(), 0);
  }
}

void SavedArrays::Read(size_t first_block, size_t end_block, std::span<float> values) const {
  std::span<const Piece> pieces =
      std::span(pieces_).first(first_pieces_[end_block]).subspan(first_pieces_[first_block]);
  std::vector<float> fetched;
  while (!pieces.empty()) {
    size_t count = 0;
    int64_t floats = 0;
    while (count < pieces.size() && (arrange_ == nullptr || floats < kFloatsAtOnce))
      floats += pieces[count++].floats;
    if (arrange_ != nullptr) fetched.resize(floats);
    float* to = arrange_ != nullptr ? fetched.data() : values.data();
    // Pieces that follow each other are fetched as one.
    for (size_t next = 0; next < count;) {
      Piece run = pieces[next++];
      while (next < count && pieces[next].first == run.first + run.floats)
        run.floats += pieces[next++].floats;
      Fetch(run, std::exchange(to, to + run.floats));
    }
    for (const Part& part : parts_) part.device->Wait();
    std::span<const float> from(fetched);
    for (const Piece& piece : pieces.first(arrange_ != nullptr ? count : 0)) {
      arrange_(from.first(piece.floats), values.first(piece.floats));
      from = from.subspan(piece.floats);
      values = values.subspan(piece.floats);
    }
    pieces = pieces.subspan(count);
  }
}

}  // namespace leeward
