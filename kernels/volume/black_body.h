// The glow of hot soot.
#pragma once

#include "kernels/math/vector.h"

namespace leeward {

// Linear sRGB, by Planck's law and the CIE's 1931 observer. True brightness grows a thousandfold
// from 1,000 to 1,500 K, which no display shows, so the brightest channel is instead
// (T / 1,500 K)⁴, faded out under 800 K. Temperatures are clamped to 6,500 K.
Vec3f BlackBodyColour(float kelvin);

}  // namespace leeward
