#include "server/layers/bodies/door_loads.h"

namespace leeward {
namespace {

// A face is this many patches across, and each of those this many spots.
constexpr int kPatchesAcross = 3, kSpotsAcross = 4;
// Of its narrower side: how near a solid holds its edge, and how thick a thin one is.
constexpr double kFrameGapShare = 0.05, kThinShare = 0.25;
// The air is read this many cells from its faces, or as far short of that as a wall makes it.
constexpr double kClearOfDoorCells = 1.5, kShorterShare = 0.75;
constexpr int kMostShortenings = 6;

// Whether there is a way through the air from one point to the other.
bool Reaches(const Terrain& terrain, const Vec3d& from_m, const Vec3d& to_m) {
  const bool buried = to_m.z < terrain.HeightAt(to_m.x, to_m.y) && !terrain.solids.InHollow(to_m);
  return !buried && !terrain.solids.Contains(to_m) && !terrain.solids.Blocks(from_m, to_m);
}

// The box around a body's solids, in the axes of the largest.
class Slab {
 public:
  Slab(const BodyModel& model, const Pose& pose, const Terrain& terrain)
      : model_(model), pose_(pose), terrain_(terrain) {
    const Quaternionf turn = std::ranges::max(model.solids, {}, [](const SolidPart& solid) {
                               return solid.shape.Volume();
                             }).rotation;
    std::optional<Bounds> all;
    for (const SolidPart& solid : model.solids) {
      const Bounds one = solid.shape.BoundsAt(Cast<double>(Rotate(Conjugate(turn), solid.centre_m)),
                                              Conjugate(turn) * solid.rotation);
      all = all.value_or(one).With(one.low).With(one.high);
    }
    const Bounds box = all.value_or(Bounds{});
    axes_.turn = pose.turn * Quaterniond{turn.w, Cast<double>(turn.v)};
    axes_.position_m = pose.position_m + Rotate(axes_.turn, box.Centre());
    half_m_ = box.HalfSize();
  }

  // Across its thinnest axis that has a frame around it.
  std::vector<DoorPatch> Patches() const {
    std::array<int, 3> axes{0, 1, 2};
    std::ranges::stable_sort(axes, {}, [&](int axis) { return half_m_[axis]; });
    for (const int axis : axes) {
      if (!IsFramed(axis)) continue;
      std::vector<DoorPatch> patches;
      for (int index = 0; index < kPatchesAcross * kPatchesAcross; ++index) {
        if (const DoorPatch patch = PatchAt(axis, index); patch.area_m2 > 0)
          patches.push_back(patch);
      }
      if (!patches.empty()) return patches;
    }
    return {};
  }

 private:
  // `u` and `v` are along the next two axes.
  Vec3d PlaceOf(int axis, double along_m, double u_m, double v_m) const {
    Vec3d own_m;
    own_m[axis] = along_m;
    own_m[(axis + 1) % 3] = u_m;
    own_m[(axis + 2) % 3] = v_m;
    return axes_.ToWorld(own_m);
  }
  double NarrowerOf(int axis) const {
    return 2 * std::min(half_m_[(axis + 1) % 3], half_m_[(axis + 2) % 3]);
  }

  // Whether a solid or the ground is in the way through it there, or just beyond.
  bool IsBarred(int axis, double u_m, double v_m) const {
    const double out_m = half_m_[axis] + kFrameGapShare * NarrowerOf(axis);
    return IsBarredBetween(PlaceOf(axis, -out_m, u_m, v_m), PlaceOf(axis, out_m, u_m, v_m));
  }
  bool IsBarredBetween(const Vec3d& from_m, const Vec3d& to_m) const {
    return !Reaches(terrain_, from_m, to_m) || !Reaches(terrain_, to_m, from_m);
  }

  // Solids hold two opposite edges. A thick one needs a third, or it may be a pillar.
  bool IsFramed(int axis) const {
    const double gap_m = kFrameGapShare * NarrowerOf(axis);
    const Vec2d half_m{half_m_[(axis + 1) % 3], half_m_[(axis + 2) % 3]};
    std::array<int, 2> held{};
    for (int edge = 0; edge < 4; ++edge) {
      const double sign = edge % 2 == 0 ? -1 : 1;
      const Vec2d way = edge < 2 ? Vec2d{sign, 0} : Vec2d{0, sign};
      const auto out_by = [&](double by_m) {
        return Vec2d{way.x * (half_m.x + by_m), way.y * (half_m.y + by_m)};
      };
      const Vec2d in_m = out_by(-gap_m), out_m = out_by(gap_m);
      if (IsBarred(axis, out_m.x, out_m.y) ||
          IsBarredBetween(PlaceOf(axis, 0, in_m.x, in_m.y), PlaceOf(axis, 0, out_m.x, out_m.y)))
        ++held[edge / 2];
    }
    const bool thin = 2 * half_m_[axis] < kThinShare * NarrowerOf(axis);
    return held[0] + held[1] >= 3 || (thin && std::max(held[0], held[1]) == 2);
  }

  bool Covers(const Vec3d& at_m, const Vec3d& normal) const {
    const Vec3f own_m = Cast<float>(pose_.ToOwn(at_m)), way = Cast<float>(pose_.Unturned(normal));
    return std::ranges::any_of(model_.solids, [&](const SolidPart& solid) {
      const Vec3f off_m = own_m - solid.centre_m;
      return solid.shape.Distance(
                 Rotate(Conjugate(solid.rotation), off_m - way * Dot(off_m, way))) <= 0;
    });
  }

  DoorPatch PatchAt(int axis, int index) const {
    constexpr int kSpots = kPatchesAcross * kSpotsAcross;
    const double u_step_m = 2 * half_m_[(axis + 1) % 3] / kSpots,
                 v_step_m = 2 * half_m_[(axis + 2) % 3] / kSpots;
    DoorPatch patch{.normal = PlaceOf(axis, 1, 0, 0) - axes_.position_m,
                    .half_thickness_m = half_m_[axis]};
    int spots = 0;
    for (int spot = 0; spot < kSpotsAcross * kSpotsAcross; ++spot) {
      const int column = index % kPatchesAcross * kSpotsAcross + spot % kSpotsAcross,
                row = index / kPatchesAcross * kSpotsAcross + spot / kSpotsAcross;
      // No two are in line, so a frame that hides its rim takes off the right area.
      const double u_m = (column + (row + 0.5) / kSpots - kSpots / 2.0) * u_step_m,
                   v_m = (row + 1 - (column + 0.5) / kSpots - kSpots / 2.0) * v_step_m;
      const Vec3d at_m = PlaceOf(axis, 0, u_m, v_m);
      if (!Covers(at_m, patch.normal) || IsBarred(axis, u_m, v_m)) continue;
      patch.middle_m += (at_m - patch.middle_m) / static_cast<double>(++spots);
    }
    patch.area_m2 = spots * u_step_m * v_step_m;
    return patch;
  }

  const BodyModel& model_;
  const Pose& pose_;
  const Terrain& terrain_;
  Pose axes_;
  Vec3d half_m_;
};

void PlaceGauges(const Terrain& terrain, double cell_m, DoorPatch& patch) {
  for (int side = 0; side < 2; ++side) {
    const Vec3d way = patch.normal * (side == 0 ? -1.0 : 1.0);
    double clear_m = kClearOfDoorCells * cell_m;
    for (int tries = 0; tries <= kMostShortenings; ++tries, clear_m *= kShorterShare) {
      patch.gauges_m[side] = patch.middle_m + way * (patch.half_thickness_m + clear_m);
      if (Reaches(terrain, patch.middle_m, patch.gauges_m[side])) break;
    }
  }
}

// Air that still runs toward a face stops there, and by Bernoulli adds its dynamic pressure. So a
// door that the cells are too coarse to see bears its drag.
double PressureOnFace(const WindPoint& wind, const Vec3d& toward) {
  const double closing_mps = std::max(Dot(Cast<double>(wind.mean_mps), toward), 0.0);
  return wind.pressure_pa + kAirKgm3 / 2 * closing_mps * closing_mps;
}

bool IsWhereItWas(const Pose& now, const Pose& was) {
  constexpr double kSlightM = 0.005, kSlightRad = 0.005;
  return Length(now.position_m - was.position_m) < kSlightM &&
         2 * Length((Conjugate(was.turn) * now.turn).v) < kSlightRad;
}

}  // namespace

void DoorLoads::SetTerrain(const Terrain& terrain, std::span<const Bounds> boxes) {
  // Past a door's gauges.
  constexpr double kNearM = 64;
  terrain_ = &terrain;
  std::erase_if(resting_, [&](const auto& entry) {
    const Vec3d& at_m = entry.second.pose.position_m;
    return std::ranges::any_of(
        boxes, std::bind_front(&Bounds::Overlaps, Bounds{at_m, at_m}.Grown(kNearM)));
  });
}

void DoorLoads::Survey(const Scene& scene, const Fields& fields, double time_s) {
  std::map<uint64_t, Resting> kept;
  std::vector<DoorPatch*> fresh;
  std::vector<Vec3d> points_m;
  scene.ForEach<RigidBody>([&](const ThingKey&, const Thing&, const RigidBody& body) {
    const BodyModel& model = body.model();
    if ((model.felt_by & kWindBit) == 0 || model.solids.empty() || !Rests(model, body.start))
      return;
    const Pose pose = body.At(scene.time_s()).pose;
    auto old = resting_.extract(body.id);
    if (old && old.mapped().build == body.build && IsWhereItWas(pose, old.mapped().pose)) {
      kept.insert(std::move(old));
      return;
    }
    Resting& resting = kept[body.id] = {body.build, pose};
    const Solids::Nearby nearby =
        terrain_->solids.Near(Bounds{pose.position_m, pose.position_m}.Grown(
            (1 + 2 * kFrameGapShare) * model.solid_reach_m));
    if (nearby.walls || nearby.hollows) resting.patches = Slab(model, pose, *terrain_).Patches();
    for (DoorPatch& patch : resting.patches) {
      fresh.push_back(&patch);
      const Vec3d off_m = patch.normal * double{model.solid_reach_m};
      points_m.insert(points_m.end(),
                      {patch.middle_m, patch.middle_m - off_m, patch.middle_m + off_m});
    }
  });
  const std::vector<WindPoint> winds = fields.WindAt(points_m, time_s);
  for (size_t i = 0; i < fresh.size(); ++i) {
    // The cell of a narrow doorway may count as solid.
    const float own_m = winds[3 * i].cell_m,
                beside_m = std::max(winds[3 * i + 1].cell_m, winds[3 * i + 2].cell_m);
    PlaceGauges(*terrain_, own_m > 0 ? own_m : beside_m, *fresh[i]);
  }
  resting_ = std::move(kept);
}

DoorLoads::Loads DoorLoads::Find(const Scene& scene, const Fields& fields, double time_s) {
  if (terrain_->solids.empty() || !fields.has_wind()) return {};
  Survey(scene, fields, time_s);
  std::vector<Vec3d> points_m;
  for (const auto& [id, resting] : resting_) {
    for (const DoorPatch& patch : resting.patches)
      points_m.insert(points_m.end(), patch.gauges_m.begin(), patch.gauges_m.end());
  }
  const std::vector<WindPoint> winds = fields.WindAt(points_m, time_s);
  auto next = winds.begin();
  Loads loads;
  for (const auto& [id, resting] : resting_) {
    // A patch whose air no cell holds bears the mean of the others' pressure.
    Wrench load;
    double all_m2 = 0, read_m2 = 0;
    for (const DoorPatch& patch : resting.patches) {
      const WindPoint &behind = *next++, &before = *next++;
      all_m2 += patch.area_m2;
      if (behind.cell_m == 0 || before.cell_m == 0) continue;
      read_m2 += patch.area_m2;
      const double across_pa =
          PressureOnFace(behind, patch.normal) - PressureOnFace(before, -patch.normal);
      load.Add(patch.normal * (across_pa * patch.area_m2),
               patch.middle_m - resting.pose.position_m);
    }
    if (read_m2 > 0) loads[id] = {load.force_n * (all_m2 / read_m2), load.torque_nm};
  }
  return loads;
}

}  // namespace leeward
