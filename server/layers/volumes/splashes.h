// Liquid that is poured where there is no box. It joins the nearest boxless volume, or starts one.
#pragma once

#include "server/layers/volumes/volume.h"

namespace leeward {

// The world's `splashes`, for one that starts there.
absl::StatusOr<v1::Volume> DescribeSplash(const v1::Volume& splashes, uint32_t id,
                                          const Vec3d& at_m);

struct Taker {
  bool boxed = false;         // A volume with a box takes it, so no other does.
  Volume* nearest = nullptr;  // Of the boxless ones that reach it.
  bool joins = false;         // Whether that is near enough for the two to meet.
};
Taker FindTaker(const VolumeEmitter& source, std::span<Volume* const> volumes);

// How far to move a splash's reach, in whole cells, to keep its liquid well inside. Mostly 0.
Vec3f ShiftOfSplash(const VolumeSettings& settings, const Bounds& liquid_m);

}  // namespace leeward
