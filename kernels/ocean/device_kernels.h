// The kernels on either side of a device's Fourier transform. Its squares are of complex numbers,
// real part first, one square for each pair of fields.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/ocean/evolve.h"

namespace leeward::ocean {

// An item is a wave vector of one cascade.
struct EvolveWaves {
  int resolution = 0, side = 0, pairs = 0;
  Evolution evolution;
  View<const float> waves;
  int64_t first = 0;  // Of the cascade's squares.
  View<float> squares;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const auto centred = [&](int index) {
      return index < resolution / 2 ? index : index - resolution;
    };
    const int i = centred(static_cast<int>(item) & (resolution - 1));
    const int j = centred(static_cast<int>(item) / resolution);
    const bool in_band = i >= -side / 2 && i < side / 2 && j >= -side / 2 && j < side / 2;
    const int row = i < 0 ? i + side : i, column = j < 0 ? j + side : j;
    const Wave<T> wave = Evolve(
        evolution, L::Generate([&](int lane) { return static_cast<float>(i + lane); }),
        T(static_cast<float>(j)), [&](int plane) {
          return L::Generate([&](int lane) {
            return in_band ? waves[(int64_t{plane} * side + row + lane) * side + column] : 0.0f;
          });
        });
    LW_UNROLL
    for (int pair = 0; pair < kFields / 2; ++pair) {
      if (pair >= pairs) break;
      const Complex<T> value = PairOf(pair, wave, evolution.choppiness);
      float* const to =
          squares.At(first + 2 * (int64_t{pair} * resolution * resolution + item), 2 * L::kWidth);
      for (int64_t lane = 0; lane < L::kWidth; ++lane) {
        to[2 * lane] = L::Lane(value.re, lane);
        to[2 * lane + 1] = L::Lane(value.im, lane);
      }
    }
  }
};

// An item is a texel of one cascade. It parts the pairs into planes, and makes the foam.
struct FinishSurface {
  int64_t texels = 0;
  int fields = 0;
  Foaming foaming;
  int64_t first = 0;  // Of the cascade, in both buffers.
  View<const float> squares;
  View<float> surface;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const auto field = [&](int which) {
      return L::Generate([&](int lane) {
        return squares[first + 2 * (which / 2 * texels + item + lane) + which % 2];
      });
    };
    for (int which = 0; which < fields && which < kFoam; ++which) {
      Store<L>(surface, first + which * texels + item, field(which));
    }
    if (fields != kFields) return;
    const int64_t foam = first + kFoam * texels + item;
    Store<L>(surface, foam,
             Foam(foaming, Load<L>(surface, foam), field(kStretchXX), field(kStretchYY),
                  field(kStretchXY)));
  }
};

}  // namespace leeward::ocean
