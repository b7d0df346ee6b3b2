// What the wind's blasts do to a volume.
#pragma once

#include <span>
#include <vector>

#include "server/layers/volumes/settings.h"

namespace leeward {

// The strongest few that reach `content_m`, which is where the volume has anything to move.
std::vector<Emitter> BlastsOn(const VolumeSettings& settings, const Bounds& content_m,
                              std::vector<Emitter> blasts);

// For a gas: a source of air that is to act for one tick.
Emitter SourceOf(const Emitter& blast, const VolumeSettings& settings, double tick_s);

// What is at the gas's sides while those act. A side that is near a source's middle is held to its
// flow, or the air would leave by that side and not go outward. The others are free.
Surroundings AroundSources(const std::vector<Emitter>& sources, const Bounds& box_m);

// For liquid and matter, whose fastest part already has `speed_mps`.
std::vector<v1::VolumeEmitter> ImpulsesOf(std::span<const Emitter> blasts,
                                          const VolumeSettings& settings, double speed_mps,
                                          double tick_s);

}  // namespace leeward
