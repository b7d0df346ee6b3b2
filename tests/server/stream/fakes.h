// A tile source and a client with no codec and no network, which check the stream's rules.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include "server/stream/streamer.h"

namespace leeward::testing {

// 64 x 64 x 4 tiles of 80 m, over level ground. A tile's content is one number.
class FakeSource : public TileSource {
 public:
  static constexpr int kLevels = 7;
  static constexpr size_t kRememberedVersions = 32;

  const TileLayout& layout() const override { return shape; }
  bool HasTile(int level, const Vec3i& place) const override {
    const Vec3i tiles = shape.Tiles(level);
    return place.x < tiles.x && place.y < tiles.y && place.z < tiles.z && exists({0, level, place});
  }
  double FloorAt(double /*x*/, double /*y*/) const override { return floor_m; }
  bool KnowsFloor(double /*x*/, double /*y*/) const override { return knows_floor; }
  std::shared_ptr<const std::vector<TileBox>> DetailBoxes() const override { return boxes; }
  std::vector<Vec3i> TilesBeside(const Vec3i& place) const override { return beside(place); }
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override {
    return std::make_unique<FakeTile>(*this, TileKey{0, level, place});
  }
  std::vector<NewBlast> TakeBlasts() override { return std::exchange(blasts, {}); }
  void Capture(std::span<Tile* const> tiles) override {
    for (Tile* tile : tiles) {
      auto& fake = static_cast<FakeTile&>(*tile);
      fake.captured = content(fake.key);
      ++captures[fake.key.level];
    }
  }

  void Describe(v1::LayerInfo& info, const std::string& name) const {
    info.set_name(name);
    info.mutable_tiles()->set_levels(shape.levels);
    info.mutable_tiles()->set_graph_cells(shape.graph_cells);
    for (const std::string& cell : cell_names) info.mutable_wind()->add_cell_names(cell);
  }

  // A payload starts by saying what it is.
  static std::string Label(TileVersion from, TileVersion to) {
    return absl::StrCat(from, ">", to, "=");
  }

  std::function<int(const TileKey&)> content = [](const TileKey&) { return 0; };
  std::function<size_t(const TileKey&, bool whole)> payload_bytes = [](const TileKey&, bool whole) {
    return whole ? 120 : 40;
  };
  TileLayout shape{.cell_m = 10, .cells = {512, 512, 32}, .levels = kLevels};
  std::function<bool(const TileKey&)> exists = [](const TileKey&) { return true; };
  std::function<std::vector<Vec3i>(const Vec3i&)> beside;
  std::shared_ptr<const std::vector<TileBox>> boxes;
  std::vector<NewBlast> blasts;
  std::vector<std::string> cell_names;
  double floor_m = 0;
  bool knows_floor = true;
  int captures[kLevels] = {};
  mutable std::atomic<int> live_tiles = 0;
  mutable std::atomic<int> encodes = 0;

 private:
  struct FakeTile : Tile {
    FakeTile(const FakeSource& source, const TileKey& key) : source(source), key(key) {
      ++source.live_tiles;
    }
    ~FakeTile() override { --source.live_tiles; }

    bool Update(TileVersion now) override {
      if (!versions.empty() && versions.rbegin()->second == captured) return false;
      versions[now] = captured;
      if (versions.size() > kRememberedVersions) versions.erase(versions.begin());
      return true;
    }
    TileVersion version() const override { return versions.rbegin()->first; }
    TileVersion After(TileVersion from) const override {
      return versions.contains(from) && from != version() ? versions.upper_bound(from)->first : 0;
    }
    std::string EncodeWhole() const override { return Encode(0, version()); }
    std::string EncodeDifference(TileVersion from, TileVersion to) const override {
      EXPECT_NE(After(from), 0);
      return Encode(from, to);
    }
    std::string Encode(TileVersion from, TileVersion to) const {
      ++source.encodes;
      std::string payload = absl::StrCat(Label(from, to), versions.at(to));
      payload.resize(std::max(payload.size(), source.payload_bytes(key, from == 0)), ' ');
      return payload;
    }

    const FakeSource& source;
    const TileKey key;
    int captured = 0;
    std::map<TileVersion, int> versions;
  };
};

// Fails the test at a frame that a real client could not apply.
class FakeClient : public FrameSink {
 public:
  struct Held {
    TileVersion version = 0;
    int content = 0;
    int updates = 0;
  };
  struct View {
    std::vector<v1::Frame> frames;
    std::map<uint64_t, Held> tiles;
    int64_t bytes = 0;
    std::optional<absl::Status> closed;
  };

  static std::shared_ptr<FakeClient> Join(Streamer& streamer, std::optional<Interest> interest,
                                          Subscriber::Kind kind = Subscriber::Kind::kClient) {
    auto client = std::make_shared<FakeClient>();
    const std::lock_guard lock(client->mutex_);
    client->subscriber_ = *streamer.Subscribe(client, std::move(interest), kind);
    return client;
  }

  void Write(std::string bytes) override {
    const std::lock_guard lock(mutex_);
    EXPECT_FALSE(writing_) << "two writes in flight";
    EXPECT_FALSE(view_.closed);
    v1::Frame& frame = view_.frames.emplace_back();
    ASSERT_TRUE(frame.ParseFromString(bytes));
    EXPECT_EQ(frame.has_world(), view_.frames.size() == 1);
    view_.bytes += std::ssize(bytes) + kEnvelopeBytes;
    Apply(frame);
    writing_ = stalled_;
    if (!stalled_) subscriber_->WriteDone();
  }

  void Close(const absl::Status& reason) override {
    const std::lock_guard lock(mutex_);
    EXPECT_FALSE(view_.closed);
    view_.closed = reason;
  }

  // While it is stalled, a write does not complete.
  void SetStalled(bool stalled) {
    const std::lock_guard lock(mutex_);
    stalled_ = stalled;
    if (!stalled && std::exchange(writing_, false)) subscriber_->WriteDone();
  }

  Subscriber& subscriber() { return *subscriber_; }
  View view() const {
    const std::lock_guard lock(mutex_);
    return view_;
  }

 private:
  void Apply(const v1::Frame& frame) {
    for (const uint64_t key : frame.dropped()) EXPECT_EQ(view_.tiles.erase(key), 1);
    for (const v1::TileUpdate& update : frame.tiles()) {
      Held& held = view_.tiles[update.key()];
      const TileVersion to = frame.tick() - update.age();
      const TileVersion from = update.span() == 0 ? 0 : to - update.span();
      EXPECT_TRUE(from == 0 || from == held.version);
      EXPECT_GT(to, held.version);
      const std::string label = FakeSource::Label(from, to);
      ASSERT_TRUE(update.payload().starts_with(label)) << update.payload();
      held = {to, std::stoi(update.payload().substr(label.size())), held.updates + 1};
    }
  }

  mutable std::mutex mutex_;
  std::shared_ptr<Subscriber> subscriber_;
  View view_;
  bool stalled_ = false;
  bool writing_ = false;
};

}  // namespace leeward::testing
