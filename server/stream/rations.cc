#include "server/stream/rations.h"

#include <cmath>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "server/stream/interest.h"

namespace leeward {
namespace {

// Of a budget: for a layer's gameplay tiles, and for those and its finer ones. The rest is for
// headers, coarse levels and the tiles of new places.
constexpr double kWindShare = 0.4, kWaterShare = 0.35, kShareWithFiner = 0.65;
constexpr int kGameplayFavour = 3;  // In grades.
constexpr int kVolumeReach = 2;     // In tiles.

// Quicker than TileKey::Pack, and takes places just outside the layer too.
uint64_t Quick(const TileKey& key) {
  const auto field = [](int value, int bits) {
    return static_cast<uint64_t>(value) & ((1U << bits) - 1);
  };
  return field(key.place.x, 19) | field(key.place.y, 19) << 19 | field(key.place.z, 18) << 38 |
         field(key.level, 4) << 56 | field(key.layer, 4) << 60;
}

class Windows {
 public:
  struct Window {
    Demand demand;
    size_t first = 0, end = 0;  // Among the members.
    bool gameplay = false;
    float cut = 0;
  };

  Windows(std::span<Ration> rations, const StreamSettings& settings) : settings_(settings) {
    for (Ration& ration : rations) {
      if (ration.demand.bytes[0] == 0) continue;
      changing_[Quick(ration.key)] = &ration;
      layers_ |= 1U << ration.key.layer;
    }
  }

  bool IsChanging(int layer) const { return (layers_ >> layer & 1) != 0; }

  // Valid until the next call.
  Window& About(const TileKey& key) {
    const auto [entry, is_new] = windows_.try_emplace(Quick(key));
    if (is_new) Gather(key, entry->second);
    return entry->second;
  }

  void CutTiles() {
    for (const auto& [key, window] : windows_) {
      for (size_t i = window.first; i < window.end && window.cut > 0; ++i)
        members_[i]->cut = std::max(members_[i]->cut, window.cut);
    }
  }

 private:
  void Gather(const TileKey& key, Window& window) {
    const Vec3d ring = RingReach(key.layer, key.level, settings_);
    const TileLayout& layout = settings_.sources[key.layer]->layout();
    const bool detail = key.level < layout.steady_level;
    const int aside = detail ? kVolumeReach : static_cast<int>(std::ceil(ring.x));
    const int up = std::min(detail ? kVolumeReach : static_cast<int>(std::ceil(ring.z)),
                            layout.Tiles(key.level).z - 1);
    window.gameplay = settings_.IsGameplay(key.layer, key.level);
    window.first = members_.size();
    for (int z = -up; z <= up; ++z) {
      for (int y = -aside; y <= aside; ++y) {
        for (int x = -aside; x <= aside; ++x) {
          const auto found =
              changing_.find(Quick({key.layer, key.level, key.place + Vec3i{x, y, z}}));
          if (found == changing_.end()) continue;
          window.demand.Add(found->second->demand);
          members_.push_back(found->second);
        }
      }
    }
    window.end = members_.size();
  }

  const StreamSettings& settings_;
  absl::flat_hash_map<uint64_t, Ration*> changing_;
  absl::flat_hash_map<uint64_t, Window> windows_;
  std::vector<Ration*> members_;
  uint32_t layers_ = 0;
};

}  // namespace

void Apportion(std::span<Ration> rations, const StreamSettings& settings) {
  Windows windows(rations, settings);
  for (const Ration& ration : rations) {
    if (!windows.IsChanging(ration.key.layer)) continue;
    const auto for_each_window = [&](const auto& visit) {
      for (TileKey key = ration.key; key.level <= settings.GameplayLevel(key.layer); ++key.level) {
        visit(windows.About(key));
        key.place = key.place / 2;
      }
    };
    Demand all, gameplay;
    for_each_window([&](const Windows::Window& window) {
      all.Add(window.demand, window.gameplay ? kGameplayFavour : 0);
      if (window.gameplay) gameplay.Add(window.demand);
    });
    const bool water = settings.sources[ration.key.layer]->layout().gameplay_level >= 0;
    const double bytes = ration.budget_kbps * 125 * settings.frame_s();
    const auto most = static_cast<float>((water ? kWaterShare : kWindShare) * bytes);
    const float gameplay_cut = gameplay.CutFor(most);
    // What the gameplay level may not spend goes to the others.
    for (int cut = 0; cut <= Demand::kGrades; ++cut)
      all.bytes[cut] -= std::max(gameplay.bytes[std::max(cut - kGameplayFavour, 0)] - most, 0.0f);
    const float cut = all.CutFor(static_cast<float>(kShareWithFiner * bytes));
    if (cut == 0 && gameplay_cut == 0) continue;
    for_each_window([&](Windows::Window& window) {
      window.cut = std::max(window.cut,
                            window.gameplay ? std::max(cut - kGameplayFavour, gameplay_cut) : cut);
    });
  }
  windows.CutTiles();
}

}  // namespace leeward
