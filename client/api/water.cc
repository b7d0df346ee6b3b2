// The C functions for water.
#include "client/api/handles.h"
#include "client/bodies/client_media.h"
#include "kernels/bodies/hull.h"

namespace leeward {
namespace {

static_assert(LW_WATER_SEA == static_cast<int>(WaterKind::kSea));

template <class Reading>
uint16_t FlagsOf(const Reading& reading) {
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
  out.swell_share = reading.shore.share;
  return out;
}

LwShore ToC(const Shore& shore) {
  const auto& [by_m, east, north] = shore.warp;
  return {{shore.gains[0], shore.gains[1], shore.gains[2], shore.gains[3]},
          {by_m.x, by_m.y},
          shore.breaking,
          shore.height_m,
          {east.x, east.y, north.x, north.y}};
}

absl::Status CheckHull(const LwHull& hull) {
  if (!(hull.mass_kg >= 0 && hull.mass_kg <= 1e15))
    return Invalid("mass_kg is %g; give the hull's, or 0", hull.mass_kg);
  if (!(hull.step_s >= 0 && hull.step_s <= 1))
    return Invalid("step_s is %g; give 0 to 1", hull.step_s);
  if (hull.probes == nullptr && hull.probe_count > 0)
    return Invalid("probes is NULL; give %d of them", hull.probe_count);
  if (!IsFinite(Widened(hull.centre_of_mass) + Widened(hull.forward) + Widened(hull.velocity) +
                Widened(hull.angular_velocity))) {
    return Invalid(
        "the hull's centre_of_mass, forward, velocity or angular_velocity is not finite");
  }
  for (uint32_t i = 0; i < hull.probe_count; ++i) {
    const LwHullProbe& probe = hull.probes[i];
    const Vec3d drag{probe.drag_along_m2, probe.drag_across_m2, probe.drag_up_m2};
    if (!IsFinite(Widened(probe.position) + drag * (probe.volume_m3 + probe.height_m)) ||
        probe.height_m <= 0 || std::min({drag.x, drag.y, drag.z, double{probe.volume_m3}}) < 0) {
      return Invalid(
          "probes[%d] is not finite, or has a negative size; give it a height_m over 0 too", i);
    }
  }
  return absl::OkStatus();
}

LwHullLoad LoadOf(const LwHull& given, const Space& space, const ClientMedia& media) {
  const Vec3d forward = space.AxesToWorld(Widened(given.forward));
  const double heading_rad =
      std::hypot(forward.x, forward.y) > 1e-6 ? std::atan2(forward.y, forward.x) : 0;
  const Hull hull{{{space.PointToWorld(given.centre_of_mass, false), FromTurn({0, 0, heading_rad})},
                   space.VectorToWorld(Widened(given.velocity)),
                   space.AxisToWorld(Widened(given.angular_velocity))},
                  given.probe_count,
                  given.mass_kg,
                  given.step_s};
  const auto probe_at = [&](size_t index) {
    const LwHullProbe& probe = given.probes[index];
    return HullProbe{space.PointToWorld(probe.position, false),
                     probe.volume_m3,
                     probe.height_m,
                     {probe.drag_along_m2, probe.drag_across_m2, probe.drag_up_m2}};
  };
  const BodyLoads load = FindHullLoad(hull, probe_at, media);
  return {sizeof(LwHullLoad), space.DirectionToGame(Cast<float>(load.water.force_n)),
          space.AxisToGame(load.water.torque_nm), static_cast<float>(load.submerged_m3),
          FlagsOf(media.worth())};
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

LW_API LwStatus lw_query_shore(LwClient client, const LwSampleOptions* options,
                               const LwPoint* points, size_t count, LwShore* shores) {
  return WithClient(client, [&](const GameClient& game) {
    if (count > 0 && (points == nullptr || shores == nullptr)) {
      return Invalid("an array is NULL or of another length; give each one %d items", count);
    }
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const Space space = game.CurrentSpace();
    WaterSampler sampler(game.client->water(), read.time_s);
    sampler.LeaveOutSwell();
    sampler.LeaveOutRipples();
    for (size_t i = 0; i < count; ++i) {
      const Vec3d point_m = space.PointToWorld(points[i], false);
      shores[i] = ToC(sampler.At(point_m.x, point_m.y).shore);
    }
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_load_hull(LwClient client, const LwSampleOptions* options, const LwHull* hull,
                             LwHullLoad* load) {
  return WithClient(client, [&](const GameClient& game) {
    LW_ASSIGN_OR_RETURN(const LwHull given,
                        Widened("hull", hull, {offsetof(LwHull, mass_kg)}, lw_default_hull()));
    LW_RETURN_IF_ERROR(CheckSize("load", load));
    LW_RETURN_IF_ERROR(CheckHull(given));
    LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
    const Client& held = *game.client;
    *load = LoadOf(given, game.CurrentSpace(),
                   ClientMedia(held.cache(), held.water(), &held.volumes(), read));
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
