#include "server/layers/wind/features.h"

#include <algorithm>
#include <numbers>

#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr int kMostPortals = 256;
constexpr int kMostThermals = 256;
constexpr int kMostMarks = 32;
// A mouth's cells are joined one by one, at several times a brick's cost.
constexpr double kMostMouthCells = 64;

absl::StatusOr<Vec3d> ReadPlace(const std::string& field, const v1::Vec3& position,
                                bool above_ground, const WindSettings& settings) {
  LW_ASSIGN_OR_RETURN(Vec3d place, Finite(field, position));
  if (above_ground) place.z += settings.site.ground(place.x, place.y);
  LW_RETURN_IF_ERROR(settings.CheckInside(field, place));
  return place;
}

// One under a lake does nothing either, but the lake may be only a match's.
bool IsBuried(const Bounds& box, const WindSettings& settings) {
  constexpr int kSteps = 8;
  for (int row = 0; row <= kSteps; ++row) {
    for (int column = 0; column <= kSteps; ++column) {
      const double ground_m =
          settings.floor_without_lakes(std::lerp(box.low.x, box.high.x, 1.0 * column / kSteps),
                                       std::lerp(box.low.y, box.high.y, 1.0 * row / kSteps));
      if (ground_m < box.high.z) return false;
    }
  }
  return !settings.site.solids.Near(box).hollows;
}

absl::Status Buried(const std::string& field, const Vec3d& place_m, const WindSite& site) {
  return Invalid(
      "%s has z of %g, under the ground, which is at %.1f there; raise it, or set above_ground",
      field, place_m.z, site.ground(place_m.x, place_m.y));
}

absl::StatusOr<Thermals> ReadThermals(const v1::Thermals& given, const WindSettings& settings) {
  Thermals thermals{.count = 4};
  const auto read = [](const char* field, bool set, double value, double low, double high,
                       auto& into) -> absl::Status {
    return ReadOptional(std::string("thermals.") + field, set, value, low, high, into);
  };
  const double cell_m = settings.site.grid.cell_m;
  LW_RETURN_IF_ERROR(
      read("count", given.has_count(), given.count(), 0, kMostThermals, thermals.count));
  LW_RETURN_IF_ERROR(read("radius_m", given.has_radius_m(), given.radius_m(), 0.1, 32 * cell_m,
                          thermals.radius_m));
  LW_RETURN_IF_ERROR(read("updraft_mps", given.has_updraft_mps(), given.updraft_mps(), 0,
                          settings.weather.max_push_mps, thermals.updraft_mps));
  LW_RETURN_IF_ERROR(
      read("height_m", given.has_height_m(), given.height_m(), 1, 2e4, thermals.height_m));
  LW_RETURN_IF_ERROR(
      read("lifetime_s", given.has_lifetime_s(), given.lifetime_s(), 1, 1e6, thermals.lifetime_s));
  const Exposure halfway = settings.site.InflowAt(thermals.height_m / 2);
  thermals.carried = {halfway.along, halfway.left};
  return thermals;
}

absl::StatusOr<Updraft> ReadUpdraft(const v1::Region& region, const WindSettings& settings) {
  Updraft updraft;
  LW_ASSIGN_OR_RETURN(updraft.box, ReadRegionBox("", region, settings));
  const double most_mps = settings.weather.max_push_mps;
  LW_ASSIGN_OR_RETURN(updraft.updraft_mps,
                      InRange("updraft_mps", region.updraft_mps(), -most_mps, most_mps));
  LW_ASSIGN_OR_RETURN(updraft.swirl_mps,
                      InRange("swirl_mps", region.swirl_mps(), -most_mps, most_mps));
  if ((updraft.updraft_mps != 0 || updraft.swirl_mps != 0) && region.size_m().z() == 0) {
    return Invalid("size_m has no z; give an updraft or a swirl its height");
  }
  if (region.has_thermals()) {
    LW_ASSIGN_OR_RETURN(updraft.thermals, ReadThermals(region.thermals(), settings));
  }
  return updraft;
}

absl::StatusOr<Mouth> ReadMouth(const std::string& where, const v1::Portal::Mouth& given,
                                const WindSettings& settings) {
  if (!given.has_position_m())
    return Invalid("%sposition_m is unset; say where the mouth is", where);
  Mouth mouth;
  LW_ASSIGN_OR_RETURN(mouth.centre_m, ReadPlace(where + "position_m", given.position_m(),
                                                given.above_ground(), settings));
  LW_ASSIGN_OR_RETURN(const Vec3d facing, Finite(where + "facing", given.facing()));
  if (Length(facing) < 1e-9) {
    return Invalid("%sfacing has no length; give the way that air leaves it, such as [1, 0, 0]",
                   where);
  }
  mouth.facing = Normalized(facing);
  LW_ASSIGN_OR_RETURN(Vec3d up, Finite(where + "up", given.up()));
  if (!given.has_up()) up = Abs(mouth.facing.z) < 0.999 ? Vec3d{0, 0, 1} : Vec3d{0, 1, 0};
  up = Normalized(up) - mouth.facing * Dot(Normalized(up), mouth.facing);
  if (Length(up) < 1e-3)
    return Invalid("%sup lies along facing; give a way across the mouth", where);
  mouth.up = Normalized(up);
  return mouth;
}

// A mouth with no air before it would join nothing.
absl::Status CheckRoomBefore(const std::string& name, const Mouth& mouth,
                             const WindSettings& settings) {
  const WindSite& site = settings.site;
  const double cell_m = FinestCellNear(mouth.centre_m, 0, site);
  if (site.solids.Contains(mouth.centre_m + mouth.facing * (0.01 * cell_m))) {
    return Invalid(
        "%s.position_m is in a solid, or faces into one; put it on the solid's surface, facing the "
        "open air",
        name);
  }
  if (settings.CheckInside("", mouth.centre_m + mouth.facing * cell_m).ok())
    return absl::OkStatus();
  return Invalid("%s.facing leads out of the world; give the way that air leaves the mouth", name);
}

absl::StatusOr<Portal> ReadPortal(const v1::Portal& given, const WindSettings& settings) {
  const WindSite& site = settings.site;
  Portal portal;
  LW_ASSIGN_OR_RETURN(portal.from, ReadMouth("from.", given.from(), settings));
  LW_ASSIGN_OR_RETURN(portal.to, ReadMouth("to.", given.to(), settings));
  if (given.size_m_size() < 1 || given.size_m_size() > 2) {
    return Invalid("size_m has %d numbers; give [width, height], or one for both",
                   given.size_m_size());
  }
  portal.width_m = given.size_m(0);
  portal.height_m = given.size_m(given.size_m_size() - 1);
  for (const auto& [name, mouth] : {std::pair("from", portal.from), {"to", portal.to}}) {
    for (const double size_m : given.size_m()) {
      const double cell_m = FinestCellNear(mouth.centre_m, size_m + 4 * site.grid.cell_m, site);
      LW_RETURN_IF_ERROR(InRange("size_m", size_m, 0.01, kMostMouthCells * cell_m).status());
    }
    if (IsBuried(Bounds{mouth.centre_m, mouth.centre_m}.Grown(portal.height_m / 2), settings)) {
      return Buried(std::string(name) + ".position_m", mouth.centre_m, site);
    }
    LW_RETURN_IF_ERROR(CheckRoomBefore(name, mouth, settings));
  }
  LW_ASSIGN_OR_RETURN(portal.length_m, InRange("length_m", given.length_m(), 0, 1e5));
  const double most_mps = settings.weather.max_push_mps;
  LW_ASSIGN_OR_RETURN(portal.push_mps, InRange("push_mps", given.push_mps(), -most_mps, most_mps));
  return portal;
}

absl::StatusOr<InflowMark> ReadMark(const v1::InflowAloft& given, const WindSite& site) {
  const double below_m = site.aloft.empty() ? 10 : site.aloft.back().height_m;
  InflowMark mark;
  LW_ASSIGN_OR_RETURN(mark.height_m, InRange("height_m", given.height_m(), below_m + 1, 1e5));
  if (given.has_speed_ratio()) {
    LW_ASSIGN_OR_RETURN(const double ratio, InRange("speed_ratio", given.speed_ratio(), 0, 5));
    mark.over_log_law = static_cast<float>(ratio) / site.Profile(mark.height_m);
  }
  LW_ASSIGN_OR_RETURN(const double veer_deg, InRange("veer_deg", given.veer_deg(), -180, 180));
  mark.veer_rad = static_cast<float>(veer_deg * std::numbers::pi / 180);
  return mark;
}

// Calls `keep(what `read` made)` for each entry of a list.
template <class List, class Read, class Keep>
absl::Status ReadEach(const char* name, const List& list, int most, const Read& read,
                      const Keep& keep) {
  if (list.size() > most)
    return Invalid("%s has %d entries; the limit is %d", name, list.size(), most);
  for (int i = 0; i < list.size(); ++i) {
    const auto entry = read(list[i]);
    LW_RETURN_IF_ERROR(Within(absl::StrFormat("%s[%d].", name, i), entry.status()));
    keep(*entry);
  }
  return absl::OkStatus();
}

}  // namespace

double FinestCellNear(const Vec3d& place_m, double reach_m, const WindSite& site) {
  int doublings = 0;
  for (const Refinement& region : site.regions) {
    const Vec3d at{place_m.x, place_m.y, region.box.low.z};
    if (region.box.Grown(reach_m).Overlaps({at, at}))
      doublings = std::min(doublings, region.doublings);
  }
  return std::ldexp(site.grid.cell_m, doublings);
}

absl::StatusOr<Bounds> ReadRegionBox(const std::string& where, const v1::Region& region,
                                     const WindSettings& settings) {
  if (!region.has_position_m()) return Invalid("%sposition_m is unset; give its centre", where);
  LW_ASSIGN_OR_RETURN(const Vec3d size_m, Finite(where + "size_m", region.size_m()));
  for (int axis = 0; axis < 3; ++axis) {
    LW_RETURN_IF_ERROR(
        InRange(where + "size_m." + "xyz"[axis], size_m[axis], axis < 2 ? 0.1 : 0, 1e6).status());
  }
  v1::Vec3 position = region.position_m();
  const bool layer = size_m.z == 0;
  if (layer) position.set_z(0);
  LW_ASSIGN_OR_RETURN(const Vec3d centre_m, ReadPlace(where + "position_m", position,
                                                      layer || region.above_ground(), settings));
  const Bounds box{centre_m - size_m / 2, centre_m + size_m / 2};
  if (!layer && IsBuried(box, settings))
    return Buried(where + "position_m", centre_m, settings.site);
  return box;
}

absl::Status ReadFeatures(const v1::Wind& wind, uint32_t seed, WindSettings& settings) {
  WindSite& site = settings.site;
  LW_RETURN_IF_ERROR(ReadEach(
      "aloft", wind.aloft(), kMostMarks, [&](const auto& mark) { return ReadMark(mark, site); },
      [&](const InflowMark& mark) { site.aloft.push_back(mark); }));
  LW_RETURN_IF_ERROR(ReadEach(
      "portals", wind.portals(), kMostPortals,
      [&](const auto& portal) { return ReadPortal(portal, settings); },
      [&](const Portal& portal) { site.AddPortal(portal); }));
  int thermals = 0;
  LW_RETURN_IF_ERROR(ReadEach(
      "regions", wind.regions(), kMostRegions,
      [&](const auto& region) { return ReadUpdraft(region, settings); },
      [&](Updraft updraft) {
        updraft.seed = uint64_t{seed} << 32 | settings.updrafts.size();
        thermals += updraft.thermals.count;
        settings.updrafts.push_back(updraft);
      }));
  if (thermals <= kMostThermals) return absl::OkStatus();
  return Invalid("regions have %d thermals in all; the limit is %d", thermals, kMostThermals);
}

}  // namespace leeward
