// A client's copy of others' bodies near it, and of what only the server knows of its own.
#pragma once

#include <variant>

#include "client/bodies/body_form.h"
#include "client/cache/group_cache.h"
#include "kernels/bodies/wire.h"

namespace leeward {

struct HeldBody {
  struct Version {
    SentMotion motion;
    double frame_tick = 0;  // Of the frame that brought it.
  };

  // Another's has a motion, and the client's own has none.
  bool watched() const { return !versions.empty(); }
  // It must be watched. Each motion blends in over the frame before it came, unless it is a jump.
  BodyState At(double tick, const TickClock& clock) const;

  std::string owner, name;
  std::shared_ptr<const BodyForm> form;  // It may be null. The client's own has only its meshes.
  uint32_t revision = 0;
  std::vector<Version> versions;  // Oldest first.
  StreamedLoads loads;
  bool collider = false;  // It is a volume's, and has only loads.
};

class BodyTileDecoder {
 public:
  using Held = HeldBody;
  using Tile = v1::BodyTile;
  using Levels = std::map<int, std::monostate>;
  static constexpr auto kLayer = v1::LayerInfo::kBodies;
  static constexpr char kThing[] = "body", kHeader = kBodyTileHeader;
  static constexpr int kLastLevel = kBodyLoadLevel;
  static constexpr size_t kMostTiles = 1 << 15;

  absl::Status Take(const GroupUpdate& update, const Tile& tile, Levels& levels, Held& held);
  static void Drop(int level, const Levels& levels, Held& held);

 private:
  absl::Status TakeParts(bool whole, const Tile& tile, Held& held);

  uint32_t revision_ = 0;
};

using BodyCache = GroupCache<BodyTileDecoder>;

}  // namespace leeward
