// A volume as a client gets it. The server answers its own samples from the same.
#pragma once

#include <optional>

#include "kernels/volume/fields.h"
#include "kernels/water/point.h"

namespace leeward {

// Flow costs far more bytes than a surface does, so its cells are 2 or 4 times as wide.
inline int FlowLevelOf(const VolumeBox& finest) { return finest.count() > 40 * 40 * 40 ? 2 : 1; }

struct QuantisedVolume {
  VolumeKind kind = VolumeKind::kLiquid;
  VolumeBox box;
  int flow_level = 1;
  std::vector<float> amount, heat_k;  // As in VolumeFields.
  // Of flow_box(). A cell's SH are the spread of the finer velocities in it. Its density is 1.
  std::vector<Flowf> flows;
  std::vector<Drop> spray;

  VolumeBox flow_box() const { return box.Coarser(flow_level); }
  float AmountAt(const Vec3d& point_m) const { return box.ValueAt(amount, point_m); }
  float HeatAt(const Vec3d& point_m) const {
    return heat_k.empty() ? 0 : box.ValueAt(heat_k, point_m);
  }
  // A gas's density is over that of the air around it.
  Flowf FlowAt(const Vec3d& point_m) const;
};

// With cells 2^level times as wide as the fields'.
QuantisedVolume Quantise(const VolumeFields& fields, int level);

// A volume between two of its quantised fields, which have the same box.
struct VolumeMoment {
  const QuantisedVolume *before = nullptr, *after = nullptr;
  float share = 1;  // Of the second.

  float Amount(int index) const {
    return before->amount[index] + (after->amount[index] - before->amount[index]) * share;
  }
  float Heat(int index) const {
    return before->heat_k[index] + (after->heat_k[index] - before->heat_k[index]) * share;
  }
  float AmountAt(const Vec3d& point_m) const;
  Flowf FlowAt(const Vec3d& point_m) const;
  // Replaces the water at a place with the deepest body of liquid over or under it, unless that
  // lies well under the water's surface. Returns whether it did.
  bool AddTo(double x_m, double y_m, WaterPoint& water) const;
};

}  // namespace leeward
