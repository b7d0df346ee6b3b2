// How a sea's energy is spread over wave numbers and directions.
//
// Phillips's spectrum is as in Tessendorf, "Simulating Ocean Water" (2004). JONSWAP is from
// Hasselmann et al. (1973), TMA from Bouws et al. (1985), and the spreading from Mitsuyasu et al.
// (1975).
#pragma once

#include "kernels/ocean/sea.h"

namespace leeward {

// ω, in radians a second, of waves with k radians a metre.
double Dispersion(double k, double depth_m);

class Spectrum {
 public:
  // All that depends on the wave number alone.
  struct Ring {
    // Variance for each unit of wave vectors' area, once multiplied by the spreading.
    double wind_sea = 0, swell = 0;
    float exponent = 0;
  };

  Spectrum(const OceanParams& params, const SeaWind& wind);

  // The height's variance for each unit of k, over all directions, in m³.
  double Density(double k) const { return WindSea(k) + Swell(k); }
  // Four times the height's standard deviation.
  double SignificantHeight() const;
  Ring RingAt(double k) const;
  // For waves that travel along the unit vector (x, y).
  double Toward(const Ring& ring, double x, double y) const;

 private:
  double WindSea(double k) const;
  double Swell(double k) const;

  OceanParams params_;
  double wind_mps_;
  double wind_x_, wind_y_, swell_x_, swell_y_;  // Where they go.
  double alpha_ = 0, peak_ = 0;                 // JONSWAP's α and ω.
};

}  // namespace leeward
