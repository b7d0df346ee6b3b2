// A world's terrain as edits have left it, and how layers follow an edit.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include <absl/status/status.h>

#include "server/assets/terrain.h"
#include "server/layers/common/resources.h"

namespace leeward {

// Safe on any thread.
class Ground {
 public:
  Ground(std::shared_ptr<const Terrain> terrain, std::shared_ptr<MemoryQuota> memory)
      : memory_(std::move(memory)), recent_{std::move(terrain)} {}

  MemoryQuota& memory() const { return *memory_; }
  std::shared_ptr<const Terrain> now() const;
  // The one that the description gives.
  std::shared_ptr<const Terrain> described() const;
  // That, or a recent one, whose hash this one starts with. Null if there is none.
  std::shared_ptr<const Terrain> Find(std::string_view hash) const;

  // `more` is what has been taken of the quota for it.
  void Set(std::shared_ptr<const Terrain> terrain, int64_t edit_bytes, MemoryLease more);

 private:
  const std::shared_ptr<MemoryQuota> memory_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const Terrain>> recent_;  // The newest first.
  MemoryLease lease_;
};

struct GroundChange {
  GroundChange(std::shared_ptr<const Terrain> from, std::shared_ptr<const Terrain> to);

  bool Overlaps(const Bounds& box) const;

  const std::shared_ptr<const Terrain> before, after;
  std::vector<Bounds> boxes;  // They hold all that differs.
  // For what two layers would both make of it.
  mutable SharedParts shared;
};

// A layer's part in one edit. Any of these may be null.
struct GroundWork {
  // The first two run on another thread while the layer goes on, and change nothing that it uses.
  std::function<absl::Status(const GroundChange&)> check, bake;
  // Between two ticks, while no stream reads the layer's tiles.
  std::function<void(const GroundChange&)> swap;
};

}  // namespace leeward
