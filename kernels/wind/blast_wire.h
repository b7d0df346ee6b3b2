// Blasts to and from the contract's v1::Blast, less its age.
#pragma once

#include "kernels/wind/blast_wave.h"

namespace leeward {

inline constexpr double kBlastStepM = 1.0 / 64, kBlastStepMps = 1.0 / 16;

template <class Message>
void WriteBlast(const RoundBlast& blast, const Vec3d& origin_m, Message& to) {
  for (int axis = 0; axis < 3; ++axis) {
    to.add_position(std::llround((blast.position_m[axis] - origin_m[axis]) / kBlastStepM));
    to.add_wind(static_cast<int>(std::lround(blast.wind_mps[axis] / kBlastStepMps)));
  }
  to.set_radius_m(blast.radius_m);
  to.set_speed_mps(blast.speed_mps);
  to.set_cell_m(blast.cell_m);
  to.set_signal_mps(blast.signal_mps);
}

// Its lists must have three numbers each.
template <class Message>
RoundBlast ReadBlast(const Message& from, const Vec3d& origin_m) {
  RoundBlast blast{origin_m, from.radius_m(), from.speed_mps(), from.cell_m(), from.signal_mps()};
  for (int axis = 0; axis < 3; ++axis) {
    blast.position_m[axis] += static_cast<double>(from.position(axis)) * kBlastStepM;
    blast.wind_mps[axis] = static_cast<float>(from.wind(axis) * kBlastStepMps);
  }
  return blast;
}

}  // namespace leeward
