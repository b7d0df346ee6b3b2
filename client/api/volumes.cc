// The C functions for liquids, gases and matter.
#include "client/api/handles.h"
#include "client/volumes/volume_sampler.h"
#include "kernels/volume/black_body.h"
#include "kernels/volume/mesh.h"

namespace leeward {
namespace {

// Spray is carried on from its quantised field by at most this, either way.
constexpr double kLongestFlightS = 0.2;

// A volume at one time. It holds its quantised fields, so that slow work does not hold up frames.
struct Shown {
  HeldVolume volume;
  VolumeMoment moment;
  int level = 0;
  double past_s = 0;
};

absl::StatusOr<Shown> Show(const GameClient& game, const LwSampleOptions* options, uint32_t id,
                           bool gas) {
  LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
  const VolumeSampler sampler(game.client->volumes(), read.time_s);
  const auto found = sampler.volumes().find(id);
  if (found == sampler.volumes().end() || found->second.versions.empty())
    return absl::NotFoundError(absl::StrFormat(
        "the client has no volume %d; it may be gone or out of reach, so list them again", id));
  const HeldVolume& volume = found->second;
  const VolumeMoment moment = sampler.MomentOf(volume);
  if ((moment.after->kind == VolumeKind::kGas) != gas)
    return Invalid(
        "volume %d is of the other kind; mesh liquid or matter, and fill a gas's texture", id);
  return Shown{volume, moment, volume.versions[sampler.VersionOf(volume)].level,
               sampler.SecondsPast(volume)};
}

LwVolume Describe(uint32_t id, const HeldVolume& volume, const VolumeBox& box, int level,
                  const Space& space) {
  const LwPoint a = space.PointToGame(box.origin_m, false),
                b = space.PointToGame(box.FarCorner(), false);
  const LwVector cells = space.DirectionToGame(Cast<float>(box.cells));
  const v1::VolumeState& state = *volume.state;
  LwVolume out{.id = id,
               .kind = volume.info->kind(),
               .corner = {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)},
               .spacing = box.cell_m / space.metres_per_unit(),
               .width = static_cast<uint32_t>(Abs(cells.x)),
               .height = static_cast<uint32_t>(Abs(cells.y)),
               .depth = static_cast<uint32_t>(Abs(cells.z)),
               .level = static_cast<uint32_t>(level),
               .flags = static_cast<uint32_t>((state.asleep() ? LW_VOLUME_ASLEEP : 0) |
                                              (state.slowed() ? LW_VOLUME_SLOWED : 0) |
                                              (state.unconverged() ? LW_VOLUME_UNCONVERGED : 0) |
                                              (state.crowded() ? LW_VOLUME_CROWDED : 0)),
               .material = volume.info->material()};
  volume.info->name().copy(out.name, sizeof out.name - 1);
  return out;
}

absl::Status FillMesh(const Shown& shown, const Space& space, LwLiquidMesh& out) {
  const QuantisedVolume& quantised = *shown.moment.after;
  std::vector<float> fill(quantised.box.count());
  for (int i = 0; i < std::ssize(fill); ++i) fill[i] = shown.moment.Amount(i);
  const LiquidMesh mesh = MakeLiquidMesh(quantised.box, fill);
  out.origin = space.PointToGame(quantised.box.origin_m, false);
  out.vertex_count = mesh.vertices_m.size();
  out.index_count = 3 * mesh.triangles.size();
  out.drop_count =
      out.drops != nullptr ? std::min<size_t>(quantised.spray.size(), out.drop_capacity) : 0;
  if (out.vertex_count > (out.vertices != nullptr ? out.vertex_capacity : 0) ||
      out.index_count > (out.indices != nullptr ? out.index_capacity : 0)) {
    out.drop_count = 0;
    return absl::ResourceExhaustedError(
        absl::StrFormat("the mesh has %d vertices and %d indices, which do not fit; give it room "
                        "for more than that",
                        out.vertex_count, out.index_count));
  }
  for (size_t i = 0; i < out.vertex_count; ++i) {
    out.vertices[i] = space.VectorToGame(mesh.vertices_m[i]);
    if (out.normals != nullptr) out.normals[i] = space.DirectionToGame(mesh.normals[i]);
  }
  // A mirror reverses them, and the cross product of two edges must still point outward.
  const int swapped = space.handedness() < 0 ? 1 : 0;
  for (size_t i = 0; i < mesh.triangles.size(); ++i) {
    const auto& corners = mesh.triangles[i];
    std::ranges::copy(std::array{corners[0], corners[1 + swapped], corners[2 - swapped]},
                      out.indices + 3 * i);
  }
  const auto flight_s = static_cast<float>(Clamp(shown.past_s, -kLongestFlightS, kLongestFlightS));
  for (size_t i = 0; i < out.drop_count; ++i) {
    const Drop& drop = quantised.spray[i * quantised.spray.size() / out.drop_count];
    out.drops[i] = {space.VectorToGame(Cast<float>(drop.position_m - quantised.box.origin_m) +
                                       drop.velocity_mps * flight_s),
                    space.VectorToGame(drop.velocity_mps)};
  }
  return absl::OkStatus();
}

void FillGas(const VolumeMoment& moment, const Space& space, const LwVolume& volume, float* texels,
             float* kelvins) {
  const VolumeBox& box = moment.after->box;
  const Vec3d size{1.0 * volume.width, 1.0 * volume.height, 1.0 * volume.depth};
  const Vec3d middle = Cast<double>(box.cells) / 2.0;
  VolumeBox{{}, 1, Cast<int>(size)}.ForEachCell([&](const Vec3i& texel, int index) {
    const int cell = box.IndexOf(Cast<int>(
        middle + space.AxesToWorld(Cast<double>(texel) + Vec3d{0.5, 0.5, 0.5} - size / 2.0)));
    const float kelvin = kAirK + moment.Heat(cell);
    const Vec3f glow = BlackBodyColour(kelvin);
    std::ranges::copy(std::array{glow.x, glow.y, glow.z, moment.Amount(cell)},
                      texels + size_t{4} * index);
    if (kelvins != nullptr) kelvins[index] = kelvin;
  });
}

}  // namespace

extern "C" {

LW_API LwStatus lw_list_volumes(LwClient client, LwVolume* volumes, size_t capacity,
                                size_t* count) {
  return WithClient(client, [&](const GameClient& game) {
    if (count == nullptr || (volumes == nullptr && capacity > 0))
      return Invalid("count or volumes is NULL; give both");
    const VolumeSampler sampler(game.client->volumes());
    *count = 0;
    for (const auto& [id, volume] : sampler.volumes()) {
      if (volume.versions.empty() || *count == capacity) continue;
      const HeldVolume::Version& version = volume.versions[sampler.VersionOf(volume)];
      volumes[(*count)++] =
          Describe(id, volume, version.quantised->box, version.level, game.CurrentSpace());
    }
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_mesh_liquid(LwClient client, const LwSampleOptions* options, uint32_t id,
                               LwLiquidMesh* mesh) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("mesh", mesh));
    mesh->vertex_count = mesh->index_count = mesh->drop_count = 0;
    LW_ASSIGN_OR_RETURN(const Shown shown, Show(game, options, id, false));
    return FillMesh(shown, game.CurrentSpace(), *mesh);
  });
}

LW_API LwStatus lw_fill_gas_texture(LwClient client, const LwSampleOptions* options, uint32_t id,
                                    LwVolume* volume, float* texels, float* kelvins,
                                    size_t capacity) {
  return WithClient(client, [&](const GameClient& game) {
    if (volume == nullptr) return Invalid("volume is NULL; give one, to learn the texture's size");
    LW_ASSIGN_OR_RETURN(const Shown shown, Show(game, options, id, true));
    const Space space = game.CurrentSpace();
    const VolumeBox& box = shown.moment.after->box;
    *volume = Describe(id, shown.volume, box, shown.level, space);
    if (texels == nullptr || capacity < static_cast<size_t>(box.count()))
      return absl::ResourceExhaustedError(absl::StrFormat(
          "the texture has %d texels, which do not fit; give it room for them", box.count()));
    FillGas(shown.moment, space, *volume, texels, kelvins);
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_collider_load(LwClient client, const char* owner, const char* name,
                                 LwColliderLoad* load) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("load", load));
    if (name == nullptr) return Invalid("name is NULL; give the collider's");
    const VolumeSampler sampler(game.client->volumes());
    Vec3f force_n, torque_nm;
    load->volume_count = 0;
    for (const auto& [id, volume] : sampler.volumes()) {
      for (const v1::ColliderLoad& given : volume.state->loads()) {
        if (given.name() != name || (owner != nullptr && given.owner() != owner)) continue;
        force_n += {given.force_n(0), given.force_n(1), given.force_n(2)};
        torque_nm += {given.torque_nm(0), given.torque_nm(1), given.torque_nm(2)};
        ++load->volume_count;
      }
    }
    const BodyCache::Reader bodies(game.client->bodies().published());
    for (const auto& [id, held] : bodies->groups) {
      if (!held.collider || held.name != name || (owner != nullptr && held.owner != owner))
        continue;
      force_n += Cast<float>(held.loads.deformables.force_n);
      torque_nm += Cast<float>(held.loads.deformables.torque_nm);
    }
    const Space space = game.CurrentSpace();
    load->force_n = space.DirectionToGame(force_n);
    load->torque_nm = space.DirectionToGame(torque_nm * space.handedness());
    return absl::OkStatus();
  });
}

LW_API LwVector lw_black_body_colour(float kelvin) {
  const Vec3f colour = BlackBodyColour(kelvin);
  return {colour.x, colour.y, colour.z};
}

}  // extern "C"
}  // namespace leeward
