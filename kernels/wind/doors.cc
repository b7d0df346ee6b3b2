#include "kernels/wind/doors.h"

#include <algorithm>
#include <set>

#include "kernels/wind/bricks_in_box.h"

namespace leeward {
namespace {

constexpr float kRestingMps = 0.05f;
// A gap of this share of a door's width counts as shut.
constexpr float kGapShare = 0.02f;
// A narrower sphere or capsule is a person, who stops and starts too often.
constexpr float kLeastRoundWidthM = 1.5f;
// In cells. A cell's node, and its half of any path, are this near to its centre.
constexpr float kNearCells = 1.2f;
// In cells: as far as the paths of those cells' neighbours go, in the next coarser level.
constexpr double kSurroundingCells = 7;
// A larger collider is no door.
constexpr size_t kMostNearCells = 8192;
constexpr int kMostBricks = 1024;
constexpr size_t kMostLeaves = 16;
// Going over this many that have not changed takes about as long as cutting one cell.
constexpr double kFacesACredit = 100, kDoorsACredit = 4;

// The face between a place and the next one up an axis.
struct LevelFace {
  int level, x, y, z, axis;

  friend auto operator<=>(const LevelFace&, const LevelFace&) = default;
};

Vec3i Child(const Vec3i& place, int i) { return place * 2 + Vec3i{i & 1, i >> 1 & 1, i >> 2}; }

// Finds what is left of faces, with the doors among the solids.
class FaceCutter {
 public:
  FaceCutter(std::span<const CellMap* const> maps, const Airspace& open, const Airspace& shut)
      : maps_(maps), open_(open), shut_(shut) {}

  // Notes the faces that a door in this place may narrow.
  void AddAround(int level, const Vec3i& place) {
    AddFaces(level, place);
    // It may be the source of a finer level's ghosts.
    for (int i = 0; i < 8 && level > 0 && IsAir(level, place); ++i)
      AddFaces(level - 1, Child(place, i));
  }

  std::vector<std::vector<ShutFace>> Cut() {
    std::vector<std::vector<ShutFace>> shut(maps_.size());
    for (const auto& [level, x, y, z, axis] : faces_) {
      const Vec3i low{x, y, z}, high = low + FaceStep(2 * axis + 1);
      const CellIndex cells[] = {maps_[level]->CellAt(low), maps_[level]->CellAt(high)};
      const bool to_ghost = cells[0] == kNoCell || cells[1] == kNoCell;
      const std::optional<Node> from = NodeAt(level, low), to = NodeAt(level, high);
      const bool parted =
          !from || !to || (to_ghost && IsCutOff(level, cells[0] == kNoCell ? low : high));
      const float area = parted ? 0 : shut_.OpenShare(CubeAt(level, low), *from, *to, axis);
      for (int side = 0; side < 2 && area < 1; ++side) {
        if (cells[side] != kNoCell)
          shut[level].push_back({cells[side], 2 * axis + 1 - side, area, to_ghost});
      }
    }
    return shut;
  }

 private:
  bool IsAir(int level, const Vec3i& place) const {
    return level >= 0 && level < std::ssize(maps_) && maps_[level]->CellAt(place) != kNoCell;
  }
  Cube CubeAt(int level, const Vec3i& place) const {
    return {maps_[level]->grid().CentreOf(place), maps_[level]->grid().cell_m};
  }

  // A detail volume's are at its rim.
  bool MayBeGhost(int level, const Vec3i& place) const {
    if (maps_[level]->StoredAt(place) == kNoCell) return false;
    bool may = maps_[level]->grid().OnOpenBoundary(place) || IsAir(level + 1, place / 2);
    for (int i = 0; i < 8 && !may; ++i) may = IsAir(level - 1, Child(place, i));
    return may;
  }

  void AddFaces(int level, const Vec3i& place) {
    const bool is_air = IsAir(level, place);
    if (!is_air && !MayBeGhost(level, place)) return;
    for (int face = 0; face < kFaces; ++face) {
      const Vec3i beyond = place + FaceStep(face), low = face % 2 == 0 ? beyond : place;
      if (IsAir(level, beyond) || (is_air && MayBeGhost(level, beyond)))
        faces_.insert({level, low.x, low.y, low.z, face / 2});
    }
  }

  std::optional<Node> NodeAt(int level, const Vec3i& place) {
    const auto [known, is_new] = nodes_.try_emplace({level, place.x, place.y, place.z});
    if (is_new) known->second = shut_.NodeOf(CubeAt(level, place));
    return known->second;
  }

  // Whether a door parts a ghost from a cell of another level that it stands for.
  bool IsCutOff(int level, const Vec3i& ghost) {
    const auto is_hidden = [&](int source_level, const Vec3i& source) {
      if (!IsAir(source_level, source)) return false;
      const std::optional<Node> node = NodeAt(source_level, source);
      return !(node && shut_.Sees(*NodeAt(level, ghost), *node)) &&
             open_.Joins(CubeAt(level, ghost), CubeAt(source_level, source));
    };
    bool hidden = is_hidden(level + 1, ghost / 2);
    for (int i = 0; i < 8 && !hidden; ++i) hidden = is_hidden(level - 1, Child(ghost, i));
    return hidden;
  }

  std::span<const CellMap* const> maps_;
  const Airspace& open_;
  const Airspace& shut_;
  std::set<LevelFace> faces_;
  std::map<std::array<int, 4>, std::optional<Node>> nodes_;
};

}  // namespace

std::optional<Doors::Door> Doors::Door::Of(const Emitter& emitter) {
  if (emitter.kind != EmitterKind::kCollider || emitter.fills_cell) return std::nullopt;
  Shape shape = emitter.shape;
  const float speed_mps = Length(emitter.velocity_mps) + Length(emitter.spin_radps) * shape.Reach();
  if (!(speed_mps < kRestingMps) || shape.kind == Shape::Kind::kCone) return std::nullopt;
  if (shape.radius > 0 && shape.LeastWidth() < kLeastRoundWidthM) return std::nullopt;

  const Vec3f half = shape.HalfExtents();
  const float gap_m = kGapShare * 2 * Clamp(half.z, Min(half.x, half.y), Max(half.x, half.y));
  if (!(gap_m > 0) || !IsFinite(emitter.centre_m())) return std::nullopt;
  if (shape.radius > 0) {
    shape.radius += gap_m;
  } else {
    shape.half_size += {gap_m, gap_m, gap_m};
  }
  const auto rounded = [](double value, double step) { return std::round(value / step) * step; };
  Door door{shape, emitter.centre_m(), {static_cast<float>(rounded(emitter.rotation.w, 0x1p-10))}};
  for (int axis = 0; axis < 3; ++axis) {
    door.centre_m[axis] = rounded(door.centre_m[axis], gap_m / 2);
    door.rotation.v[axis] = static_cast<float>(rounded(emitter.rotation.v[axis], 0x1p-10));
  }
  door.rotation = door.rotation * (1 / std::sqrt(Dot(door.rotation, door.rotation)));
  return door;
}

Solid Doors::Door::AsSolid() const {
  Solid solid = shape.radius > 0 ? Solid::Capsule({}, shape.radius, 2 * shape.half_size.z)
                                 : Solid::Box({}, Cast<double>(shape.half_size) * 2.0);
  const auto turned = [&](const Vec3f& axis) { return Cast<double>(Rotate(rotation, axis)); };
  solid.placement = {turned({1, 0, 0}), turned({0, 1, 0}), turned({0, 0, 1}), centre_m};
  return solid;
}

std::array<double, 11> Doors::Door::numbers() const {
  return {shape.half_size.x, shape.half_size.y, shape.half_size.z, shape.radius,
          centre_m.x,        centre_m.y,        centre_m.z,        rotation.w,
          rotation.v.x,      rotation.v.y,      rotation.v.z};
}

bool Doors::Update(const WindSite& site, std::span<const Emitter> emitters, double seconds) {
  if (site.solids.empty()) return false;
  credit_ = std::min(credit_ + kCreditASecond * seconds, kMostCredit);
  scratch_.clear();
  for (const Emitter& emitter : emitters) {
    if (const std::optional<Door> door = Door::Of(emitter)) scratch_.push_back(*door);
  }
  if (scratch_ != resting_) {
    resting_ = scratch_;
    std::erase_if(scratch_, [&](const Door& door) {
      const Solids::Nearby nearby = site.solids.Near(door.bounds());
      return !nearby.walls && !nearby.hollows;
    });
    // The small ones go first, since they take the least of the credit.
    std::ranges::stable_sort(scratch_, {}, [](const Door& door) { return door.shape.Reach(); });
    waiting_ |= scratch_ != doors_;
    doors_.swap(scratch_);
  }
  if (!waiting_ || credit_ <= 0) return false;
  CutAll(site);
  return true;
}

// Two leaves shut a face only together, so each door is cut with those near it.
void Doors::CutAll(const WindSite& site) {
  std::vector<BoundsTree::Item> items;
  items.reserve(doors_.size());
  for (uint32_t i = 0; i < doors_.size(); ++i) items.push_back({doors_[i].bounds(), i});
  const BoundsTree tree(std::move(items), 1);
  std::map<Key, Faces> kept;
  waiting_ = false;
  for (const Door& door : doors_) {
    const double cell_m = CellSizeNear(door);
    std::set<uint32_t> near = {static_cast<uint32_t>(&door - doors_.data())};
    tree.Any(door.bounds().Grown(cell_m), [&](uint32_t other) {
      near.insert(other);
      return near.size() == kMostLeaves;
    });
    Key key = {door.numbers()};
    for (const uint32_t other : near) key.push_back(doors_[other].numbers());
    if (kept.contains(key) || kept.insert(cut_.extract(key)).inserted) continue;
    waiting_ |= credit_ <= 0;
    if (waiting_) continue;
    const Bounds around = door.bounds().Grown(kSurroundingCells * cell_m);
    std::vector<Solid> solids;
    for (const PlacedSolid& placed : site.solids.placed()) {
      if (placed.bounds().Overlaps(around)) solids.push_back(placed.solid());
    }
    for (const uint32_t other : near) solids.push_back(doors_[other].AsSolid());
    kept[key] = Cut(door, site.airspace(), {site.ground, Solids(std::move(solids))});
  }
  cut_ = std::move(kept);
  for (size_t level = 0; level < maps_.size(); ++level) {
    faces_[level].clear();
    for (const auto& [key, faces] : cut_)
      faces_[level].insert(faces_[level].end(), faces[level].begin(), faces[level].end());
    std::ranges::sort(faces_[level]);
    credit_ -= static_cast<double>(faces_[level].size()) / kFacesACredit;
  }
  credit_ -= static_cast<double>(doors_.size()) / kDoorsACredit;
}

double Doors::CellSizeNear(const Door& door) const {
  const Bounds box = door.bounds();
  double cell_m = maps_.front()->grid().cell_m;
  for (const CellMap* map : std::span(maps_).subspan(1)) {
    const Grid& grid = map->grid();
    const Bounds near = box.Grown(grid.cell_m / 2);
    for (int i = 0; i < 8; ++i) {
      const Vec3d corner{((i & 1) != 0 ? near.high : near.low).x,
                         ((i & 2) != 0 ? near.high : near.low).y,
                         ((i & 4) != 0 ? near.high : near.low).z};
      if (map->CellAt(grid.PlaceOf(corner)) != kNoCell) cell_m = grid.cell_m;
    }
  }
  return cell_m;
}

Doors::Faces Doors::Cut(const Door& door, const Airspace& open, const Airspace& shut) {
  std::vector<std::pair<int, Vec3i>> near;
  int bricks = 0;
  for (int level = 0; level < std::ssize(maps_); ++level) {
    const Grid& grid = maps_[level]->grid();
    const Bounds box = door.bounds().Grown(kNearCells * grid.cell_m);
    const auto add_brick = [&](int /*brick*/, const Vec3i& brick_place) {
      if (++bricks > kMostBricks) return;
      for (int cell = 0; cell < kBrickCells; ++cell) {
        const Vec3i place = brick_place * kBrickSide + PlaceInBrick(cell);
        const Vec3d at = grid.CentreOf(place);
        if (!box.Overlaps({at, at})) continue;
        const Vec3f own = Rotate(Conjugate(door.rotation), Cast<float>(at - door.centre_m));
        if (door.shape.Distance(own) < kNearCells * grid.cell_m) near.emplace_back(level, place);
      }
    };
    ForEachBrick(*maps_[level], grid.PlaceOf(box.low) / kBrickSide,
                 grid.PlaceOf(box.high) / kBrickSide, add_brick);
  }
  credit_ -= std::min(bricks, kMostBricks);
  if (bricks > kMostBricks || near.size() > kMostNearCells) return Faces(maps_.size());
  credit_ -= static_cast<double>(near.size());
  FaceCutter cutter(maps_, open, shut);
  for (const auto& [level, place] : near) cutter.AddAround(level, place);
  return cutter.Cut();
}

}  // namespace leeward
