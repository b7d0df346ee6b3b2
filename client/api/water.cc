// The C functions for water.
#include "client/api/handles.h"
#include "client/volumes/volume_sampler.h"
#include "kernels/water/buoyancy.h"

namespace leeward {
namespace {

static_assert(LW_WATER_SEA == static_cast<int>(WaterKind::kSea));

constexpr double kSeaWaterKgM3 = 1025, kFreshWaterKgM3 = 1000;

uint16_t FlagsOf(const WaterReading& reading) {
  return (reading.agreed ? LW_SAMPLE_AGREED : 0) | (reading.stale ? LW_SAMPLE_STALE : 0) |
         (reading.partial ? LW_SAMPLE_PARTIAL : 0);
}

LwWater ToC(const WaterReading& reading, const Space& space) {
  const WaterPoint& water = reading.water;
  LwWater out{.kind = static_cast<uint8_t>(water.kind), .flags = FlagsOf(reading)};
  if (water.kind == WaterKind::kNone) return out;
  out.height = space.HeightToGame(water.height_m);
  out.normal = space.DirectionToGame(water.normal());
  out.velocity = space.VectorToGame(water.velocity_mps);
  out.depth = static_cast<float>(water.depth_m / space.metres_per_unit());
  out.swell_share = reading.swell_share;
  return out;
}

Vec3d Widened(const LwVector& v) { return {v.x, v.y, v.z}; }
Vec3d Widened(const LwPoint& p) { return {p.x, p.y, p.z}; }

absl::Status CheckHull(const LwHull* hull, const LwHullLoad* load) {
  LW_RETURN_IF_ERROR(CheckSize("hull", hull));
  LW_RETURN_IF_ERROR(CheckSize("load", load));
  if (hull->probes == nullptr && hull->probe_count > 0)
    return Invalid("probes is NULL; give %d of them", hull->probe_count);
  if (!IsFinite(Widened(hull->centre_of_mass) + Widened(hull->forward) + Widened(hull->velocity) +
                Widened(hull->angular_velocity))) {
    return Invalid(
        "the hull's centre_of_mass, forward, velocity or angular_velocity is not finite");
  }
  for (uint32_t i = 0; i < hull->probe_count; ++i) {
    const LwHullProbe& probe = hull->probes[i];
    const Vec3d drag{probe.drag_along_m2, probe.drag_across_m2, probe.drag_up_m2};
    if (!IsFinite(Widened(probe.position) + drag * (probe.volume_m3 + probe.height_m)) ||
        probe.height_m <= 0 || std::min({drag.x, drag.y, drag.z, double{probe.volume_m3}}) < 0) {
      return Invalid(
          "probes[%d] is not finite, or has a negative size; give it a height_m over 0 too", i);
    }
  }
  return absl::OkStatus();
}

// Cross products are taken in the game's own axes, so they follow its handedness.
LwHullLoad LoadOf(const LwHull& hull, const Space& space, WaterSampler& sampler,
                  const VolumeSampler& volumes) {
  Vec3d forward = space.AxesToWorld(Widened(hull.forward));
  forward.z = 0;
  forward = Length(forward) > 1e-6 ? Normalized(forward) : Vec3d{1, 0, 0};
  Vec3d force_n, torque_nm;
  double submerged_m3 = 0;
  uint16_t all = LW_SAMPLE_AGREED, any = 0;
  for (const LwHullProbe& given : std::span(hull.probes, hull.probe_count)) {
    const Vec3d lever = Widened(given.position) - Widened(hull.centre_of_mass);
    const HullProbe probe{
        space.PointToWorld(given.position, false),
        space.VectorToWorld(Widened(hull.velocity) + Cross(Widened(hull.angular_velocity), lever)),
        given.volume_m3,
        given.height_m,
        {given.drag_along_m2, given.drag_across_m2, given.drag_up_m2}};
    WaterReading reading = sampler.At(probe.position_m.x, probe.position_m.y);
    volumes.AddLiquid(probe.position_m.x, probe.position_m.y, reading);
    const ProbeLoad load =
        LoadOn(probe, forward, reading.water,
               reading.water.kind == WaterKind::kSea ? kSeaWaterKgM3 : kFreshWaterKgM3);
    const Vec3d push_n = Widened(space.DirectionToGame(Cast<float>(load.force_n)));
    const Vec3d arm = Widened(space.PointToGame(load.at_m, false)) - Widened(hull.centre_of_mass);
    force_n += push_n;
    torque_nm += Cross(arm * space.metres_per_unit(), push_n);
    submerged_m3 += load.submerged_m3;
    all &= FlagsOf(reading);
    any |= FlagsOf(reading) & ~LW_SAMPLE_AGREED;
  }
  const Vec3f force = Cast<float>(force_n), torque = Cast<float>(torque_nm);
  return {sizeof(LwHullLoad),
          {force.x, force.y, force.z},
          {torque.x, torque.y, torque.z},
          static_cast<float>(submerged_m3),
          static_cast<uint16_t>(all | any)};
}

void Describe(const OceanLayout& layout, const Space& space, LwOcean& ocean) {
  ocean = {.size = ocean.size,
           .resolution = static_cast<uint32_t>(layout.resolution),
           .cascades = static_cast<uint32_t>(layout.sizes_m.size()),
           .significant_height_m = static_cast<float>(layout.significant_height_m),
           .sea_level = space.HeightToGame(layout.sea_level_m)};
  const Vec3d zero_m = space.PointToWorld({}, false);
  for (size_t i = 0; i < layout.sizes_m.size(); ++i) {
    ocean.size_m[i] = layout.sizes_m[i];
    for (int axis = 0; axis < 2; ++axis) {
      const double turns = zero_m[axis] / layout.sizes_m[i] + 0.5 / layout.resolution;
      ocean.offset[i][axis] = turns - std::floor(turns);
    }
  }
}

}  // namespace

extern "C" {

LW_API LwStatus lw_query_water(LwClient client, const LwSampleOptions* options,
                               const LwPoint* points, size_t count, LwWater* waters,
                               LwFlow* flows) {
  return WithClient(client, [&](const GameClient& game) {
    if (count > 0 && (points == nullptr || waters == nullptr)) {
      return Invalid("an array is NULL or of another length; give each one %d items", count);
    }
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const Space space = game.CurrentSpace();
    WaterSampler sampler(game.client->water(), read.time_s);
    const VolumeSampler volumes(game.client->volumes(), read.time_s);
    const bool base = options != nullptr && options->base_water;
    if (base) sampler.LeaveOutSwell();
    for (size_t first = 0; first < count; first += Swell::kBatch) {
      const size_t size = std::min(Swell::kBatch, count - first);
      Vec2d points_m[Swell::kBatch];
      WaterReading readings[Swell::kBatch];
      for (size_t i = 0; i < size; ++i) {
        const Vec3d point_m = space.PointToWorld(points[first + i], false);
        points_m[i] = {point_m.x, point_m.y};
      }
      sampler.At({points_m, size}, {readings, size});
      for (size_t i = 0; i < size; ++i) {
        if (!base) volumes.AddLiquid(points_m[i].x, points_m[i].y, readings[i]);
        waters[first + i] = ToC(readings[i], space);
        if (flows != nullptr) flows[first + i] = space.FlowToGame(readings[i].river);
      }
    }
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_load_hull(LwClient client, const LwSampleOptions* options, const LwHull* hull,
                             LwHullLoad* load) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckHull(hull, load));
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    WaterSampler sampler(game.client->water(), read.time_s);
    *load = LoadOf(*hull, game.CurrentSpace(), sampler,
                   VolumeSampler(game.client->volumes(), read.time_s));
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_fill_ocean_textures(LwClient client, const LwSampleOptions* options,
                                       LwOcean* ocean, float* texels, size_t capacity) {
  return WithClient(client, [&](GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("ocean", ocean));
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    LW_ASSIGN_OR_RETURN(const OceanLayout layout,
                        game.textures.Fill(game.client->water(), read.time_s,
                                           {texels, texels != nullptr ? capacity : 0}));
    Describe(layout, game.CurrentSpace(), *ocean);
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace leeward
