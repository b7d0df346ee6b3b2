// The cosine transform of eight numbers, or of eight rows of them, and of a block by a group.
//
// X[k] = a(k) Σ x[n] cos((2n + 1) k π / 16), with a(0) = √(1/8) and a(k) = 1/2 otherwise. Even
// frequencies see only the sums x[n] + x[7 - n], and odd ones only the differences.
#pragma once

#include "kernels/codec/block.h"

namespace leeward::codec {

// cos(k π / 16) / 2.
inline constexpr float kC1 = 0.49039264020f, kC2 = 0.46193976626f, kC3 = 0.41573480615f,
                       kC4 = 0.35355339059f, kC5 = 0.27778511651f, kC6 = 0.19134171618f,
                       kC7 = 0.09754516101f;

// The odd half's matrix is symmetric and orthogonal but for a factor, so it serves both ways.
template <class Row>
LW_INLINE void MixOdd(Row& a, Row& b, Row& c, Row& d) {
  const Row p = a, q = b, r = c, s = d;
  a = kC1 * p + kC3 * q + kC5 * r + kC7 * s;
  b = kC3 * p - kC7 * q - kC1 * r - kC5 * s;
  c = kC5 * p - kC1 * q + kC7 * r + kC3 * s;
  d = kC7 * p - kC5 * q + kC3 * r - kC1 * s;
}

template <class Row>
LW_INLINE void Forward(Row* x, int stride) {
  Row sum[4], odd[4];
  LW_UNROLL
  for (int n = 0; n < 4; ++n) {
    sum[n] = x[n * stride] + x[(7 - n) * stride];
    odd[n] = x[n * stride] - x[(7 - n) * stride];
  }
  MixOdd(odd[0], odd[1], odd[2], odd[3]);
  const Row outer = sum[0] + sum[3], inner = sum[1] + sum[2];
  const Row outer_slope = sum[0] - sum[3], inner_slope = sum[1] - sum[2];
  x[0] = kC4 * (outer + inner);
  x[2 * stride] = kC2 * outer_slope + kC6 * inner_slope;
  x[4 * stride] = kC4 * (outer - inner);
  x[6 * stride] = kC6 * outer_slope - kC2 * inner_slope;
  LW_UNROLL
  for (int k = 0; k < 4; ++k) x[(2 * k + 1) * stride] = odd[k];
}

template <class Row>
LW_INLINE void Inverse(Row* x, int stride) {
  Row odd[4] = {x[stride], x[3 * stride], x[5 * stride], x[7 * stride]};
  MixOdd(odd[0], odd[1], odd[2], odd[3]);
  const Row outer = kC4 * (x[0] + x[4 * stride]), inner = kC4 * (x[0] - x[4 * stride]);
  const Row outer_slope = kC2 * x[2 * stride] + kC6 * x[6 * stride];
  const Row inner_slope = kC6 * x[2 * stride] - kC2 * x[6 * stride];
  const Row even[4] = {outer + outer_slope, inner + inner_slope, inner - inner_slope,
                       outer - outer_slope};
  LW_UNROLL
  for (int n = 0; n < 4; ++n) {
    x[n * stride] = even[n] + odd[n];
    x[(7 - n) * stride] = even[n] - odd[n];
  }
}

// ForwardDct, or InverseDct. Many threads each take a line, where one takes eight at once.
template <bool kForward, class Group>
LW_INLINE void Transform(const Group& group, Block& block) {
  if constexpr (Group::kIsOneThread) {
#ifndef __CUDA_ARCH__
    kForward ? ForwardDct(block) : InverseDct(block);
#endif
  } else {
    const auto along = [&](int stride) {
      group.ForEach(kTileColumns, [&](int line) {
        float* const first = &block[line / stride * 8 * stride + line % stride];
        kForward ? Forward(first, stride) : Inverse(first, stride);
      });
    };
    along(8);
    group.ForEach(kTileCells, [&](int index) {
      const int across = index / 64 * 64 + index % 8 * 8 + index / 8 % 8;
      if (across <= index) return;
      const float own = block[index];
      block[index] = block[across];
      block[across] = own;
    });
    along(8);
    along(64);
  }
}

}  // namespace leeward::codec
