// Frames as a server would send them, of a wind that a test gives as a formula.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "kernels/codec/flow_codec.h"
#include "leeward/v1/service.pb.h"

namespace leeward::testing {

// The world is 256 x 256 x 128 m, with cells of 4 m, four levels, 20 ticks and 10 frames a second,
// and level 1 for gameplay.
class FakeStream {
 public:
  static constexpr double kStartS = 1.8e9, kTickS = 0.05;
  static constexpr Vec3d kOriginM{500'000, 4'000'000, 1000};
  static constexpr Vec3d kAmbientMps{6, 8, 0};

  explicit FakeStream(uint64_t epoch = 1);

  static double TimeOf(double tick) { return kStartS + tick * kTickS; }
  // Every tile of a level, but for those that are all ground.
  std::vector<TileKey> Level(int level) const;

  // Captures the tiles, and gives those that changed. The first frame has the world.
  v1::Frame Next(uint64_t tick, const std::vector<TileKey>& keys);
  // As if the client had reconnected: the next frame has the world, and whole tiles.
  void Rejoin() {
    sent_.clear();
    joined_ = false;
  }
  // The tile will come whole.
  void Forget(const TileKey& key) { sent_.erase(key.Pack()); }

  v1::WorldInfo world;
  // Both take places from the origin, and the floor counts from it too.
  std::function<Flowf(const Vec3d& place_m, double tick)> wind;
  std::function<float(double x, double y)> floor_m = [](double, double) { return 0.0f; };
  // The WallBits of the cell with this centre. With any, a tile is not all ground.
  std::function<uint8_t(const Vec3d& centre_m, double cell_m)> walls;

 private:
  void Capture(const TileKey& key, uint64_t tick, FlowTile& tile) const;

  bool joined_ = false;
  std::map<uint64_t, FlowEncoder> encoders_;
  std::map<uint64_t, TileVersion> sent_;
};

// With its CRC-32.
v1::PlayResponse Seal(const v1::Frame& frame);

}  // namespace leeward::testing
