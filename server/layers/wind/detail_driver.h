// Runs a world's detail volumes from its emitters, and tells the stream where they are.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kernels/wind/detail.h"
#include "server/layers/wind/controls.h"

namespace leeward {

class DetailDriver {
 public:
  // The settings must have detail. All must outlive it.
  DetailDriver(Device& device, const WindSettings& settings, const CellFinder& finder, bool split);

  DetailVolumes& volumes() { return volumes_; }
  const DetailVolumes& volumes() const { return volumes_; }
  // Safe on any thread.
  std::shared_ptr<const std::vector<TileBox>> boxes() const;

  // Keeps the blasts of one of the world's steps, which uses them up, for the next Advance.
  void NoteBlasts(std::span<const Emitter> emitters);
  // Takes the volumes to the tick's time, from `seconds` before it.
  void Advance(const Tick& tick, double seconds, const Vec3d& drift_m, const WindControls& controls,
               const FetchCells& fetch, Deadline& deadline);

 private:
  DetailVolumes volumes_;
  const Bounds world_;
  const bool split_;  // The world's cells are among ranks.
  std::vector<Emitter> blasts_;

  mutable std::mutex mutex_;
  std::shared_ptr<const std::vector<TileBox>> boxes_ = std::make_shared<std::vector<TileBox>>();
};

}  // namespace leeward
