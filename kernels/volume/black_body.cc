#include "kernels/volume/black_body.h"

#include <algorithm>
#include <array>

namespace leeward {
namespace {

constexpr float kDarkK = 600, kGlowingK = 800, kUnitK = 1500, kHottestK = 6500, kStepK = 20;
constexpr int kEntries = static_cast<int>((kHottestK - kDarkK) / kStepK) + 2;

// The fit of Wyman, Sloan and Shirley (2013).
Vec3d Observer(double nm) {
  const auto lobe = [nm](double peak, double below, double above) {
    return std::exp(-0.5 * std::pow((nm - peak) / (nm < peak ? below : above), 2));
  };
  return {1.056 * lobe(599.8, 37.9, 31.0) + 0.362 * lobe(442.0, 16.0, 26.7) -
              0.065 * lobe(501.1, 20.4, 26.2),
          0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1),
          1.217 * lobe(437.0, 11.8, 36.0) + 0.681 * lobe(459.0, 26.0, 13.8)};
}

Vec3f ColourAt(double kelvin) {
  constexpr double kSecondRadiationConstantNmK = 1.438777e7;
  Vec3d xyz;
  for (int nm = 380; nm <= 700; nm += 5)
    xyz +=
        Observer(nm) / (std::pow(nm, 5) * std::expm1(kSecondRadiationConstantNmK / (nm * kelvin)));
  const Vec3d rgb{Max(Dot(xyz, {3.2406, -1.5372, -0.4986}), 0.0),
                  Max(Dot(xyz, {-0.9689, 1.8758, 0.0415}), 0.0),
                  Max(Dot(xyz, {0.0557, -0.2040, 1.0570}), 0.0)};
  const double fade = Clamp((kelvin - kDarkK) / (kGlowingK - kDarkK), 0.0, 1.0);
  return Cast<float>(rgb * (fade * std::pow(kelvin / kUnitK, 4) / std::max({rgb.x, rgb.y, rgb.z})));
}

}  // namespace

Vec3f BlackBodyColour(float kelvin) {
  static const auto table = [] {
    std::array<Vec3f, kEntries> colours;
    for (int i = 0; i < kEntries; ++i) colours[i] = ColourAt(kDarkK + i * kStepK);
    return colours;
  }();
  const float at = (Clamp(kelvin, kDarkK, kHottestK) - kDarkK) / kStepK;
  const int entry = static_cast<int>(at);
  return table[entry] + (table[entry + 1] - table[entry]) * (at - entry);
}

}  // namespace leeward
