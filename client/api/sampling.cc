// The C functions that sample.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "client/api/handles.h"
#include "client/cache/graph_sampler.h"
#include "client/cache/sampler.h"
#include "client/volumes/volume_sampler.h"

namespace leeward {
namespace {

constexpr uint32_t kLongestTextureSide = 256;
constexpr size_t kFloatsATexel = 4;

static_assert(LW_SOURCE_GAS == static_cast<int>(SampleSource::kGas));

absl::Status CheckHasPlaces(const GameClient& game) {
  if (GraphCells(game.client->cache()).value_or(0) == 0) return absl::OkStatus();
  return Invalid("this world is a graph, whose cells have no places; use lw_sample_cells");
}

LwSampleInfo ToC(const SampleInfo& info) {
  const int flags = (info.agreed ? LW_SAMPLE_AGREED : 0) | (info.stale ? LW_SAMPLE_STALE : 0);
  return {static_cast<uint8_t>(info.source), info.level, static_cast<uint16_t>(flags)};
}

// Points are converted and sampled this many at a time, on the stack.
constexpr size_t kChunk = 128;

template <class Value>
using SampleMany = void (Sampler::*)(std::span<const Vec3d>, std::span<Value>,
                                     std::span<SampleInfo>) const;

// Samples at `point(i)` for each i under the count, and calls `store(i, value, info)`.
template <class Value, class Point, class Store>
void SampleEach(const Client& client, const Space& space, const SampleOptions& options,
                SampleMany<Value> sample, size_t count, const Point& point, const Store& store) {
  const Sampler sampler(client.cache(), options);
  const VolumeSampler volumes(client.volumes(),
                              sampler.time_s() != 0 ? sampler.time_s() : options.time_s);
  Vec3d points_m[kChunk];
  Value values[kChunk];
  SampleInfo infos[kChunk];
  for (size_t first = 0; first < count; first += kChunk) {
    const size_t size = std::min(kChunk, count - first);
    for (size_t i = 0; i < size; ++i) {
      points_m[i] = space.PointToWorld(point(first + i), options.above_ground);
    }
    (sampler.*sample)({points_m, size}, {values, size}, {infos, size});
    for (size_t i = 0; i < size && !options.gameplay && !volumes.volumes().empty(); ++i) {
      const std::optional<VolumeSampler::Felt> felt =
          volumes.FlowAt(points_m[i], options.above_ground);
      if (!felt) continue;
      infos[i] = {felt->kind == VolumeKind::kGas      ? SampleSource::kGas
                  : felt->kind == VolumeKind::kMatter ? SampleSource::kMatter
                                                      : SampleSource::kLiquid,
                  static_cast<uint8_t>(felt->level)};
      if constexpr (std::is_same_v<Value, Flowf>) {
        values[i] = felt->flow;
      } else {
        values[i] = felt->flow.velocity;
      }
    }
    for (size_t i = 0; i < size; ++i) store(first + i, values[i], infos[i]);
  }
}

struct Batch {
  LwClient client;
  const LwSampleOptions* options;
  const LwPoint* points;
  size_t count;
  LwSampleInfo* infos;

  // Sets each output to `convert(space, index, value)`.
  template <class Value, class Output, class Convert>
  LwStatus Fill(SampleMany<Value> sample, Output* outputs, const Convert& convert) const {
    return WithClient(client, [&](const GameClient& game) {
      if (count > 0 && (points == nullptr || outputs == nullptr)) {
        return Invalid("an array is NULL or of another length; give each one %d items", count);
      }
      LW_RETURN_IF_ERROR(CheckHasPlaces(game));
      LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
      const Space space = game.CurrentSpace();
      SampleEach(
          *game.client, space, read, sample, count, [&](size_t i) { return points[i]; },
          [&](size_t i, const Value& value, const SampleInfo& info) {
            outputs[i] = convert(space, i, value);
            if (infos != nullptr) infos[i] = ToC(info);
          });
      return absl::OkStatus();
    });
  }

  LwStatus FillVelocities(SampleMany<Vec3f> sample, LwVector* velocities) const {
    return Fill(sample, velocities, [](const Space& space, size_t, const Vec3f& velocity) {
      return space.VectorToGame(velocity);
    });
  }
};

absl::Status CheckTexture(const LwTexture* texture, int count, const float* texels,
                          size_t capacity) {
  LW_RETURN_IF_ERROR(CheckSize("texture", texture));
  for (const uint32_t side : {texture->width, texture->height, texture->depth}) {
    if (side < 1 || side > kLongestTextureSide) {
      return Invalid("a texture's side is %d; give 1 to %d", side, kLongestTextureSide);
    }
  }
  const LwPoint& centre = texture->centre;
  if (!IsFinite(Vec3d{centre.x, centre.y, centre.z})) {
    return Invalid("centre is (%g, %g, %g); give finite numbers", centre.x, centre.y, centre.z);
  }
  if (!(texture->spacing >= 1e-9 && texture->spacing <= 1e12)) {
    return Invalid("spacing is %g; give 1e-9 to 1e12", texture->spacing);
  }
  const size_t floats = kFloatsATexel * count * texture->width * texture->height * texture->depth;
  if (texels == nullptr || capacity < floats) {
    return Invalid("texels has room for %d floats; give it %d", texels != nullptr ? capacity : 0,
                   floats);
  }
  return absl::OkStatus();
}

LwPoint CornerOf(const LwTexture& texture, const Space& space, bool above_ground) {
  const double half = texture.spacing / 2;
  const LwPoint corner{texture.centre.x - half * texture.width,
                       texture.centre.y - half * texture.height,
                       texture.centre.z - half * texture.depth};
  if (!texture.snap) return corner;
  const double spacing_m = texture.spacing * space.metres_per_unit();
  Vec3d corner_m = space.PointToWorld(corner, above_ground);
  for (int axis = 0; axis < 3; ++axis) {
    corner_m[axis] = std::round(corner_m[axis] / spacing_m) * spacing_m;
  }
  return space.PointToGame(corner_m, above_ground);
}

// `write(space, value, solid, texel, stride)` fills one texel of each of the textures.
template <class Value, class Write>
LwStatus FillTextures(LwClient client, const LwSampleOptions* options, const LwTexture* texture,
                      int textures, std::span<float> texels, LwPoint* corner_out,
                      SampleMany<Value> sample, const Write& write) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckTexture(texture, textures, texels.data(), texels.size()));
    LW_RETURN_IF_ERROR(CheckHasPlaces(game));
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const Space space = game.CurrentSpace();
    const LwPoint corner = CornerOf(*texture, space, read.above_ground);
    const auto point = [&](uint32_t i) {
      const uint32_t row = i / texture->width;
      const Vec3<uint32_t> at{i % texture->width, row % texture->height, row / texture->height};
      return LwPoint{corner.x + (at.x + 0.5) * texture->spacing,
                     corner.y + (at.y + 0.5) * texture->spacing,
                     corner.z + (at.z + 0.5) * texture->spacing};
    };
    const size_t count = size_t{texture->width} * texture->height * texture->depth;
    SampleEach(*game.client, space, read, sample, count, point,
               [&](size_t i, const Value& value, const SampleInfo& info) {
                 write(space, value, info.source == SampleSource::kSolid,
                       &texels[kFloatsATexel * i], kFloatsATexel * count);
               });
    if (corner_out != nullptr) *corner_out = corner;
    return absl::OkStatus();
  });
}

void WriteVelocity(const Space& space, const Vec3f& velocity, bool solid, float* texel, size_t) {
  const auto [x, y, z] = space.VectorToGame(velocity);
  std::ranges::copy(std::array{x, y, z, solid ? 0.0f : 1.0f}, texel);
}

void WriteFlow(const Space& space, const Flowf& flow, bool solid, float* texel, size_t stride) {
  const auto [x, y, z] = space.VectorToGame(flow.velocity);
  const auto [twist, intensity, density] = space.FlowToGame(flow);
  std::ranges::copy(std::array{x, y, z, solid ? 0.0f : density}, texel);
  std::ranges::copy(std::array{twist[1], twist[2], twist[3], intensity[0]}, texel + stride);
  std::copy_n(intensity + 1, kFloatsATexel, texel + 2 * stride);
  std::copy_n(intensity + 5, kFloatsATexel, texel + 3 * stride);
}

}  // namespace

extern "C" {

LW_API LwStatus lw_sample_velocity(LwClient client, const LwSampleOptions* options,
                                   const LwPoint* points, size_t count, LwVector* velocities,
                                   LwSampleInfo* infos) {
  return Batch{client, options, points, count, infos}.FillVelocities(&Sampler::Velocity,
                                                                     velocities);
}

LW_API LwStatus lw_sample_gusty(LwClient client, const LwSampleOptions* options,
                                const LwPoint* points, size_t count, LwVector* velocities,
                                LwSampleInfo* infos) {
  return Batch{client, options, points, count, infos}.FillVelocities(&Sampler::Gusty, velocities);
}

LW_API LwStatus lw_sample_toward(LwClient client, const LwSampleOptions* options,
                                 const LwPoint* points, const LwVector* directions, size_t count,
                                 LwVector* velocities, LwSampleInfo* infos) {
  return Batch{client, options, points, count, infos}.Fill<Flowf>(
      &Sampler::FlowAt, directions != nullptr ? velocities : nullptr,
      [&](const Space& space, size_t i, const Flowf& flow) {
        const Vec3d toward = space.AxesToWorld({directions[i].x, directions[i].y, directions[i].z});
        const Vec3d unit = IsFinite(toward) ? Normalized(toward) : Vec3d{};
        return space.VectorToGame(FlowToward(flow, Cast<float>(unit)));
      });
}

LW_API LwStatus lw_sample_flow(LwClient client, const LwSampleOptions* options,
                               const LwPoint* points, size_t count, LwFlow* flows,
                               LwSampleInfo* infos) {
  return Batch{client, options, points, count, infos}.Fill<Flowf>(
      &Sampler::FlowAt, flows,
      [](const Space& space, size_t, const Flowf& flow) { return space.FlowToGame(flow); });
}

LW_API LwStatus lw_sample_cells(LwClient client, const LwSampleOptions* options,
                                const int32_t* cells, size_t count, LwVector* velocities,
                                LwVector* gusty, LwFlow* flows, LwSampleInfo* infos) {
  return WithClient(client, [&](const GameClient& game) {
    if (count > 0 && cells == nullptr) {
      return Invalid("cells is NULL, or an array is of another length; give each one %d items",
                     count);
    }
    if (GraphCells(game.client->cache()) == 0) {
      return Invalid("this world is not a graph, so its cells have no ids; sample points");
    }
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const Space space = game.CurrentSpace();
    const GraphSampler sampler(game.client->cache(), read);
    for (size_t i = 0; i < count; ++i) {
      SampleInfo info;
      const Flowf flow = sampler.FlowAt(cells[i], info);
      if (velocities != nullptr) velocities[i] = space.VectorToGame(flow.velocity);
      if (flows != nullptr) flows[i] = space.FlowToGame(flow);
      if (gusty != nullptr) gusty[i] = space.VectorToGame(sampler.Gusty(cells[i], info));
      if (infos != nullptr) infos[i] = ToC(info);
    }
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_fill_texture(LwClient client, const LwSampleOptions* options,
                                const LwTexture* texture, float* texels, size_t capacity,
                                LwPoint* corner) {
  const SampleMany<Vec3f> plain = &Sampler::Velocity, gusty = &Sampler::Gusty;
  const bool is_gusty = texture != nullptr && texture->size == sizeof *texture && texture->gusty;
  return FillTextures(client, options, texture, 1, {texels, texels != nullptr ? capacity : 0},
                      corner, is_gusty ? gusty : plain, WriteVelocity);
}

LW_API LwStatus lw_fill_flow_textures(LwClient client, const LwSampleOptions* options,
                                      const LwTexture* texture, float* texels, size_t capacity,
                                      LwPoint* corner) {
  return FillTextures<Flowf>(client, options, texture, 4,
                             {texels, texels != nullptr ? capacity : 0}, corner, &Sampler::FlowAt,
                             WriteFlow);
}

}  // extern "C"
}  // namespace leeward
