// The C functions for wet surfaces.
#include "client/api/handles.h"

namespace leeward {
namespace {

static_assert(kMostDrips == LW_MOST_DRIPS);
constexpr uint32_t kLongestSide = 4096;

bool IsShown(const HeldSurface& surface) { return surface.motion && surface.texture; }

LwSurface Describe(const HeldSurface& surface, double elapsed_s, const Space& space) {
  const v1::SurfaceInstance& info = *surface.info;
  const Pose pose = surface.motion->At(elapsed_s);
  const LwVector axis = space.DirectionToGame(Cast<float>(pose.turn.v) * space.handedness());
  LwSurface out{.id = info.id(),
                .side = static_cast<uint32_t>(surface.texture->side),
                .resolution = info.resolution(),
                .revision = surface.revision,
                .capacity_mm = static_cast<float>(info.capacity_mm()),
                .soak_mm = static_cast<float>(info.soak_mm()),
                .position = space.PointToGame(pose.position_m, false),
                .rotation = {static_cast<float>(pose.turn.w), axis.x, axis.y, axis.z}};
  info.name().copy(out.name, sizeof out.name - 1);
  if (surface.drips == nullptr) return out;
  for (const v1::Drip& drip : *surface.drips) {
    const Vec3d own_m{drip.position_m(0), drip.position_m(1), drip.position_m(2)};
    const auto [x, y, z] = space.VectorToGame(Cast<float>(Rotate(pose.turn, own_m)));
    std::ranges::copy(std::array{x, y, z, drip.ml_per_s()},
                      out.drips + size_t{4} * out.drip_count++);
  }
  return out;
}

// Bilinear, and wrapping as UVs do.
void Resample(const surface::Texture& texture, uint32_t side, float* texels) {
  const int held = texture.side;
  const auto place = [&](uint32_t texel) {
    const float at =
        (static_cast<float>(texel) + 0.5f) * static_cast<float>(held) / static_cast<float>(side) -
        0.5f;
    return std::pair(static_cast<int>(std::floor(at)), at - std::floor(at));
  };
  for (uint32_t row = 0; row < side; ++row) {
    const auto [y, up] = place(row);
    for (uint32_t column = 0; column < side; ++column) {
      const auto [x, across] = place(column);
      for (int square = 0; square < 2; ++square) {
        const auto at = [&](int i, int j) {
          return surface::Texture::ShareOf(
              texture.codes[(i & (held - 1)) + held * ((j & (held - 1)) + held * square)]);
        };
        const float below = at(x, y) + across * (at(x + 1, y) - at(x, y));
        const float above = at(x, y + 1) + across * (at(x + 1, y + 1) - at(x, y + 1));
        *texels++ = below + up * (above - below);
      }
    }
  }
}

}  // namespace

extern "C" {

LW_API LwStatus lw_list_surfaces(LwClient client, const LwSampleOptions* options,
                                 LwSurface* surfaces, size_t capacity, size_t* count) {
  return WithClient(client, [&](const GameClient& game) {
    if (count == nullptr || (surfaces == nullptr && capacity > 0))
      return Invalid("count or surfaces is NULL; give both");
    *count = 0;
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const WetCache::Reader held(game.client->wetness().published());
    const double elapsed_s = held->clock.TickAt(read.time_s) * held->clock.tick_s;
    for (const auto& [id, surface] : held->groups) {
      if (IsShown(surface) && *count < capacity)
        surfaces[(*count)++] = Describe(surface, elapsed_s, game.CurrentSpace());
    }
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_fill_surface_texture(LwClient client, uint32_t id, uint32_t side, float* texels,
                                        size_t capacity) {
  return WithClient(client, [&](const GameClient& game) {
    if (side < 1 || side > kLongestSide)
      return Invalid("side is %d; give 1 to %d", side, kLongestSide);
    if (texels == nullptr || capacity < size_t{2} * side * side)
      return Invalid("texels has room for %d floats; give it %d", texels != nullptr ? capacity : 0,
                     2 * side * side);
    std::shared_ptr<const surface::Texture> texture;
    {
      const WetCache::Reader held(game.client->wetness().published());
      const auto found = held->groups.find(id);
      if (found != held->groups.end()) texture = found->second.texture;
    }
    if (texture == nullptr)
      return absl::NotFoundError(absl::StrFormat(
          "the client has no surface %d; it may be out of reach, so list them again", id));
    Resample(*texture, side, texels);
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace leeward
