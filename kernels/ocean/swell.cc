#include "kernels/ocean/swell.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/codec/vectorised.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int kTexel = ocean::kMotionFields;
constexpr int kNewtonSteps = 3;
// Where the surface nearly folds, Newton's method would otherwise leap.
constexpr float kLeastJacobian = 0.25f;
// A later cascade's longest waves are about this share of its size.
constexpr double kLongestShare = 0.25;

// A texel's position and velocity, and two numbers of the next texel's, which get no weight.
using Eight = float __attribute__((vector_size(32)));

LW_INLINE Eight LoadTexel(const int16_t* texel) {
  using Shorts = int16_t __attribute__((vector_size(16)));
  using Ints = int32_t __attribute__((vector_size(32)));
  Shorts values;
  std::memcpy(&values, texel, sizeof values);
  return __builtin_convertvector(__builtin_convertvector(values, Ints), Eight);
}

// The velocity is the water's own, and the shift moves by the choppiness times that.
LW_INLINE Eight WeightsOf(const SwellFrame::Patch& patch, float position, float velocity,
                          float chop) {
  const float p = position * patch.metres, v = velocity * patch.metres_per_s;
  return Eight{p, p, p, v * chop, v * chop, v, 0, 0};
}

LW_INLINE Vec3f Fold(const Eight& sum) {
  return {sum[0] + sum[3], sum[1] + sum[4], sum[2] + sum[5]};
}

// A bilinear blend of one frame's texels, and its differences along x and y.
struct Stencil {
  Stencil() = default;
  LW_INLINE Stencil(double x, double y, int resolution) {
    const double west = std::floor(x), south = std::floor(y);
    across = static_cast<float>(x - west);
    up = static_cast<float>(y - south);
    const int64_t last = resolution - 1, column = static_cast<int64_t>(west),
                  row = static_cast<int64_t>(south);
    for (int i = 0; i < 4; ++i) {
      texels[i] = kTexel * (((row + i / 2) & last) * resolution + ((column + i % 2) & last));
    }
  }

  LW_INLINE void Prefetch(const SwellFrame::Patch& patch) const {
    // The first and last bytes of each row's pair.
    for (int i = 0; i < 4; ++i) __builtin_prefetch(&patch.texels[texels[i] + i % 2 * 7]);
  }

  struct Blend {
    Eight value, east, north;
  };
  LW_INLINE Blend Of(const SwellFrame::Patch& patch) const {
    const int16_t* const all = patch.texels.data();
    const Eight a = LoadTexel(all + texels[0]), c = LoadTexel(all + texels[2]);
    const Eight low = LoadTexel(all + texels[1]) - a, high = LoadTexel(all + texels[3]) - c;
    const Eight south = a + low * across, north = c + high * across - south;
    return {south + north * up, low + (high - low) * up, north};
  }

  int64_t texels[4];
  float across, up;
};

// One frame's part in one cascade.
struct Term {
  const SwellFrame::Patch* patch;
  Eight shift, flow;  // The weights of a texel's values.
  float per_m;
};

// One step of Newton's method toward the place at rest, `back` from the point, whose shift leads to
// it. Returns the surface at the point, as the step foresees it. Each stencil has two terms.
LW_INLINE Undulation StepBack(const Stencil* stencils, std::span<const Term> terms,
                              const Shore& shore, Vec3f& back) {
  Eight value{}, east{}, north{}, flow{};
  for (size_t i = 0; i < terms.size(); ++i) {
    const Stencil::Blend blend = stencils[i / 2].Of(*terms[i].patch);
    const Eight shift = terms[i].shift * shore.gains[i / 2], per_m = shift * terms[i].per_m;
    value += blend.value * shift;
    east += blend.east * per_m;
    north += blend.north * per_m;
    flow += blend.value * (terms[i].flow * shore.gains[i / 2]);
    if (i != 1) continue;
    // The sums are so far of the first cascade alone, which is warped.
    const Warp& warp = shore.warp;
    const Eight more = east * warp.north.x + north * warp.north.y;
    east += east * warp.east.x + north * warp.east.y;
    north += more;
  }
  const Vec3f miss = Fold(value) - back;
  const Vec3f along_x = Fold(east) + Vec3f{1, 0, 0}, along_y = Fold(north) + Vec3f{0, 1, 0};
  const Vec3f normal = Cross(along_x, along_y);
  const float per_jacobian = 1 / std::max(normal.z, kLeastJacobian);
  const float slope_x = -normal.x * per_jacobian, slope_y = -normal.y * per_jacobian;
  back.x += (along_y.y * miss.x - along_y.x * miss.y) * per_jacobian;
  back.y += (along_x.x * miss.y - along_x.y * miss.x) * per_jacobian;
  return {miss.z - slope_x * miss.x - slope_y * miss.y, slope_x, slope_y, Fold(flow)};
}

void Pack(std::span<const float> planes, int texels, SwellFrame::Patch& patch) {
  patch.texels.resize(size_t{kTexel} * texels + 2);
  codec::RunVectorised([&] {
    float scales[2];
    for (int part = 0; part < 2; ++part) {
      // Floats that are not negative are in the order of their bits, which vectorises.
      int32_t largest = 0;
      for (const float value : planes.subspan(size_t{3} * texels * part, size_t{3} * texels)) {
        largest = std::max(largest, std::bit_cast<int32_t>(std::fabs(value)));
      }
      scales[part] = std::max(std::bit_cast<float>(largest), 1e-9f) / 32'000;
    }
    patch.metres = scales[0];
    patch.metres_per_s = scales[1];
    const float per_unit[2] = {1 / scales[0], 1 / scales[1]};
    int16_t* const out = patch.texels.data();
    for (int64_t texel = 0; texel < texels; ++texel) {
      LW_UNROLL
      for (int64_t field = 0; field < kTexel; ++field) {
        const float units = planes[field * texels + texel] * per_unit[field / 3];
        out[kTexel * texel + field] = static_cast<int16_t>(units + std::copysign(0.5f, units));
      }
    }
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<const SwellFrame>> MakeSwellFrame(Synthesizer& synthesizer,
                                                                 const SeaMoment& moment) {
  LW_RETURN_IF_ERROR(synthesizer.Synthesize(moment));
  const Waves& waves = synthesizer.waves();
  SwellFrame frame{moment, waves.params().resolution, static_cast<float>(waves.params().choppiness),
                   static_cast<float>(waves.SignificantHeight()), SeaClimate::Of(waves, moment)};
  for (int index = 0; const Cascade& cascade : waves.cascades()) {
    frame.patches.push_back({frame.resolution / cascade.size_m});
    Pack(synthesizer.Read(index++), synthesizer.texels(), frame.patches.back());
  }
  return std::make_shared<const SwellFrame>(std::move(frame));
}

Swell::Swell(const SwellFrame& before, const SwellFrame& after, double time_s)
    : before_(before), after_(after) {
  constexpr auto kSpan = static_cast<float>(kSwellFrameS);
  const auto t =
      static_cast<float>(Clamp((time_s - before.moment.time_s) / kSwellFrameS, 0.0, 1.0));
  const float s = 1 - t, late = t * t * (3 - 2 * t), rate = 6 * t * s / kSpan;
  significant_height_m_ = std::lerp(before.significant_height_m, after.significant_height_m, t);
  climate_ = SeaClimate::Between(before.climate, after.climate, t);
  std::ranges::copy(std::array{1 - late, kSpan * t * s * s, late, -kSpan * t * t * s}, weights_);
  std::ranges::copy(std::array{-rate, s * (1 - 3 * t), rate, t * (3 * t - 2)}, rates_);
}

void Swell::At(std::span<const Query> queries, std::span<Undulation> waves,
               double shortest_m) const {
  int patches = std::min(static_cast<int>(before_.patches.size()), kMostCascades);
  while (patches > 1 && kLongestShare * before_.resolution <
                            shortest_m * before_.patches[patches - 1].texels_per_m) {
    --patches;
  }
  codec::RunVectorised([&] {
    Term terms[2 * kMostCascades];
    for (int i = 0; i < 2 * patches; ++i) {
      const SwellFrame::Patch& patch = (i % 2 == 0 ? before_ : after_).patches[i / 2];
      const int first = i % 2 * 2;
      // Level flow cannot come from the shift's rate, since there may be no shift.
      const float level = weights_[first] * patch.metres_per_s;
      terms[i] = {&patch,
                  WeightsOf(patch, weights_[first], weights_[first + 1], before_.choppiness),
                  Eight{0, 0, rates_[first] * patch.metres, level, level,
                        rates_[first + 1] * patch.metres_per_s, 0, 0},
                  static_cast<float>(patch.texels_per_m)};
    }
    Vec3f backs[kBatch];
    Stencil stencils[kBatch][kMostCascades];
    for (int step = 1; step <= kNewtonSteps; ++step) {
      // Short waves are of no help until the long ones have brought the place near.
      const size_t used = std::min(patches, step + std::max(patches - kNewtonSteps, 0));
      for (size_t q = 0; q < queries.size(); ++q) {
        const auto& [by_m, east, north] = queries[q].shore->warp;
        const Vec3f& back = backs[q];
        const Vec2f warp_m{by_m.x - east.x * back.x - north.x * back.y,
                           by_m.y - east.y * back.x - north.y * back.y};
        for (size_t i = 0; i < used; ++i) {
          const double per_m = before_.patches[i].texels_per_m;
          stencils[q][i] = {(queries[q].x_m - back.x + (i == 0 ? warp_m.x : 0)) * per_m,
                            (queries[q].y_m - back.y + (i == 0 ? warp_m.y : 0)) * per_m,
                            before_.resolution};
          stencils[q][i].Prefetch(before_.patches[i]);
          stencils[q][i].Prefetch(after_.patches[i]);
        }
      }
      for (size_t q = 0; q < queries.size(); ++q)
        waves[q] = StepBack(stencils[q], {terms, 2 * used}, *queries[q].shore, backs[q]);
    }
  });
}

}  // namespace leeward
