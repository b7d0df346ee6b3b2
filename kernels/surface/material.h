// How a liquid behaves on a surface. Amounts are millimetres of film: litres on a square metre.
#pragma once

namespace leeward::surface {

struct Material {
  // The saturation drive is a diffusion, and the geometry drive a speed down a vertical wall.
  double diffusion_m2ps = 0;
  double speed_mps = 0;
  double capacity_mm = 1;
  double absorption_mm_per_s = 0, soak_mm = 0;
  double evaporation_mm_per_s = 0;
  double wind_factor = 0;
};

// What a profile's factors of 1 stand for: 1 cm²/s and 1 cm/s.
inline constexpr double kUnitDiffusionM2ps = 1e-4, kUnitSpeedMps = 1e-2;

// Square texels and a time step, which turn shares passed to a neighbour into rates and back.
//
// A share r that moves one spacing h in a step dt moves the centre at r h / dt. A share r of the
// difference, passed to each neighbour, is the explicit step of a diffusivity r h² / dt.
struct Tuning {
  double spacing_m = 0, step_s = 0;

  double SpeedOf(double share) const { return share * spacing_m / step_s; }
  double DiffusionOf(double share) const { return share * spacing_m * spacing_m / step_s; }
  double ShareOfSpeed(double speed_mps) const { return speed_mps / SpeedOf(1); }
  double ShareOfDiffusion(double diffusion_m2ps) const { return diffusion_m2ps / DiffusionOf(1); }
};

}  // namespace leeward::surface
