// Flows that wind tunnels have measured, with the default weather of 10 m/s over grass. Results are
// in the terms that the literature uses.
#pragma once

#include "tests/scenes/nested_tunnel.h"

namespace leeward::testing {

struct WakeSetup {
  double cell_m = 2;
  bool levels = false;  // As many as a world would get.
  TunnelOptions options;
};

// Ten diameters on from a round fan four cells wide, in calm air.
struct Jet {
  double centre;                   // Its speed, in D / x of the fan's.
  double half_width, half_height;  // Over x.
};
Jet MeasureJet(const WakeSetup& setup, const Vec3f& direction, bool under_roof = false,
               float speed_mps = 20);

// Three widths behind a square tower, which is six cells wide and four times as tall.
struct Shedding {
  double strouhal;
  double swing;  // The amplitude of the crosswind, over the wind at that height.
};
Shedding MeasureTower(const WakeSetup& setup);

// How many heights behind a cube of eight cells the wind at the ground blows onward again.
double MeasureReattachment(const WakeSetup& setup);

// At half the height of a half-open fence of four cells. Distances are in heights.
struct Shelter {
  double least;                   // Over the wind upwind.
  double least_at, recovered_at;  // To 0.8.
};
Shelter MeasureFence(const WakeSetup& setup);

// A ridge of eight cells across the wind. Its profile is a cosine.
struct Lee {
  double least;  // The wind half a cell over the ground behind it, over that upwind.
  // The gusts' standard deviations over those upwind, one and a half cells up: on its top, and from
  // two to five heights behind that.
  double top_gusts, lee_gusts;
  double speed_up;  // On its top, at that height.
};
Lee MeasureRidge(const WakeSetup& setup, double steepest_slope, bool across_grid);

}  // namespace leeward::testing
