#include "kernels/wind/brick_bake.h"

#include <algorithm>

namespace leeward {
namespace {

constexpr float kKarman = 0.41f;
// In cells. The log law means nothing in a thinner sliver.
constexpr float kLeastHeight = 0.05f;

// Under the log law, u = (u* / κ) ln(1 + z / z0), the stress is u*² at every height. This gives
// exactly that from the difference in speed between two heights in this ratio.
float StressCoefficient(float height_ratio) {
  return std::pow(kKarman / std::log(height_ratio), 2.0f);
}

// The brick with a layer of its neighbours' cells all round.
class BrickCutter {
 public:
  BrickCutter(const SiteSurvey& survey, int level, const Vec3i& brick_place)
      : survey_(survey),
        site_(survey.site()),
        air_(survey.air()),
        grid_(survey.plan().grid(level)),
        level_(level),
        corner_(brick_place * kBrickSide),
        cell_m_(static_cast<float>(grid_.cell_m)) {
    Bounds box{survey.CubeAt(level, corner_).bounds().low,
               survey.CubeAt(level, corner_ + Vec3i{7, 7, 7}).bounds().high};
    built_up_ = air_.IsBuiltUp(box.Grown(cell_m_), cell_m_);
    porous_ = !air_.solids.empty() && air_.solids.Near(box.Grown(cell_m_)).porous;
    box.high.z = 1e9;
    shaded_ = air_.IsBuiltUp(box, cell_m_);
    for (int i = 0; i < kSide * kSide; ++i) SurveyColumn(i % kSide - 1, i / kSide - 1);
    for (int i = 0; i < std::ssize(spots_); ++i) {
      const Vec3i at{i % kSide - 1, i / kSide % kSide - 1, i / (kSide * kSide) - 1};
      if (spots_[i].use == Use::kOtherLevel && IsGhost(at)) spots_[i].use = Use::kGhost;
    }
  }

  bool Cut(BakedBrick& brick) const {
    bool any = false;
    for (int cell = 0; cell < kBrickCells; ++cell) {
      const Use use = SpotAt(PlaceInBrick(cell)).use;
      if (use == Use::kCell) CutCell(cell, brick.shape);
      if (use == Use::kCell || use == Use::kGhost) any = true, Expose(cell, brick);
    }
    return any;
  }

 private:
  static constexpr int kSide = kBrickSide + 2;

  enum class Use : uint8_t { kNoAir, kCell, kOtherLevel, kGhost };
  struct Spot {
    Use use = Use::kNoAir;
    bool built_up = false;
    const SurveyedColumn* column = nullptr;
    Node node;  // Only where the brick is built up.
  };

  struct ColumnCover {
    float roughness_m = 0;
    Airspace::Canopy canopy;
  };

  static int IndexOf(const Vec3i& at) { return at.x + 1 + kSide * (at.y + 1 + kSide * (at.z + 1)); }
  const Spot& SpotAt(const Vec3i& at) const { return spots_[IndexOf(at)]; }
  Cube CubeAt(const Vec3i& at) const { return survey_.CubeAt(level_, corner_ + at); }

  void SurveyColumn(int x, int y) {
    const SurveyedColumn* column = survey_.ColumnAt(level_, corner_.x + x, corner_.y + y);
    if (column == nullptr) return;
    const LevelPlan::Column planned = survey_.plan().ColumnAt(level_, corner_.x + x, corner_.y + y);
    for (int z = -1; z <= kBrickSide; ++z) {
      const Vec3i place = corner_ + Vec3i{x, y, z};
      if (!grid_.Contains(place)) continue;
      Spot& spot = spots_[IndexOf({x, y, z})];
      spot.column = column;
      if (built_up_) {
        const Cube cube = CubeAt({x, y, z});
        const std::optional<Node> node = air_.NodeOf(cube);
        if (!node) continue;
        spot.node = *node;
        spot.built_up = air_.IsBuiltUp(cube.bounds(), cube.side_m);
      }
      if (!spot.node.dug && place.z < column->first_open) continue;
      const bool rim = site_.is_detail && grid_.OnOpenBoundary(place);
      spot.use = planned.Fills(place.z) && !rim ? Use::kCell : Use::kOtherLevel;
    }
  }

  bool IsGhost(const Vec3i& at) const {
    for (int face = 0; face < kFaces; ++face) {
      const Vec3i beyond = at + FaceStep(face);
      if (beyond[face / 2] < -1 || beyond[face / 2] > kBrickSide) continue;
      if (SpotAt(beyond).use != Use::kCell) continue;
      return site_.is_detail || !survey_.SourcesOf(level_, corner_ + at).places.empty();
    }
    return false;
  }

  // The face's open area, and what the ground alone would leave of it.
  std::pair<float, float> AreasOf(const Vec3i& at, int face) const {
    const Spot &own = SpotAt(at), &other = SpotAt(at + FaceStep(face));
    const bool dug = own.node.dug || other.node.dug;
    const float over_ground = own.node.dug ? 1 : own.column->OpenArea(face, corner_.z + at.z);
    if (other.use != Use::kCell && other.use != Use::kGhost) {
      return {0, own.built_up && other.column != nullptr ? over_ground : 0};
    }
    if (!own.built_up && !other.built_up) return {over_ground, over_ground};
    // From the lower cell, so that both get the same bits.
    const float share =
        face % 2 == 1 ? air_.OpenShare(CubeAt(at), own.node, other.node, face / 2)
                      : air_.OpenShare(CubeAt(at + FaceStep(face)), other.node, own.node, face / 2);
    return {dug ? share : share * over_ground, over_ground};
  }

  void CutCell(int cell, BrickShape& shape) const {
    const Vec3i at = PlaceInBrick(cell), place = corner_ + at;
    const Spot& spot = SpotAt(at);
    const SurveyedColumn& column = *spot.column;
    float total_area = 0, wall_area = 0;
    for (int face = 0; face < kFaces; ++face) {
      const auto [area, over_ground] = AreasOf(at, face);
      total_area += shape.area[face][cell] = area;
      wall_area += std::max(over_ground - area, 0.0f);
      if (area > 0 &&
          (grid_.OnOpenBoundary(place) || grid_.OnOpenBoundary(place + FaceStep(face)))) {
        shape.boundary_faces[cell] |= 1U << face;
      }
    }
    const float open = spot.built_up               ? air_.AirShare(CubeAt(at))
                       : place.z >= column.highest ? 1
                                                   : column.OpenVolume(place.z);
    // A smaller volume behind these faces would need a shorter step than a whole cell does.
    shape.volume[cell] = std::max({open, 0.5f, total_area / kFaces});
    if (porous_) shape.drag[cell] = air_.Resistance(CubeAt(at)) * shape.volume[cell];
    if (air_.cover && !spot.node.dug)
      shape.drag[cell] += CoverOf(at).canopy.Resistance(CubeAt(at)) * shape.volume[cell];
    if (site_.inflow_roughness_m == 0) return;

    if (wall_area > 0) {
      shape.drag[cell] += DragCoefficient(cell_m_ / 2, site_.surface.roughness_m) * wall_area;
    }
    if (const float wetted = spot.node.dug ? 0 : column.WettedArea(place.z); wetted > 0) {
      shape.drag[cell] += DragCoefficient(HeightOf(column, place.z), RoughnessOf(at)) * wetted;
    }
  }

  void Expose(int cell, BakedBrick& brick) const {
    const Vec3i at = PlaceInBrick(cell);
    const Spot& spot = SpotAt(at);
    const bool open_air = !shaded_ || air_.SeesSky(NodeOf(at), cell_m_);
    // Under a roof, eddies are no larger than those of the first cells over open ground.
    const float indoors = site_.inflow_roughness_m > 0 ? StressCoefficient(3) : 0;
    brick.mixing[cell] = indoors;
    if (!open_air) return;

    const int z = corner_.z + at.z;
    const float low_m = HeightOf(*spot.column, z);
    const Exposure low = grid_.open_sides != 0 ? site_.InflowAt(low_m) : Exposure{};
    brick.exposure[cell] = low.along;
    brick.veer[cell] = low.left;
    if (site_.inflow_roughness_m == 0) return;

    // Beside a cliff, stacked cells can have nearly the same mean height above the ground.
    const float high_m = std::max(HeightOf(*spot.column, z + 1), low_m + cell_m_ / 2);
    const float roughness_m = RoughnessOf(at);
    float mixing = StressCoefficient((high_m + roughness_m) / (low_m + roughness_m));
    if (site_.is_detail) mixing = std::min(mixing, indoors);
    if (!site_.aloft.empty()) {
      // Air keeps a jet or a veer only where it is too stable to mix. So the authored shear is to
      // carry no more stress than the log law's, u*².
      const Exposure high = site_.InflowAt(high_m);
      const float shear = Exposure{high.along - low.along, high.left - low.left}.speed();
      mixing = std::min(mixing, DragCoefficient(10, site_.inflow_roughness_m) / (shear * shear));
    }
    brick.mixing[cell] = mixing;
  }

  Node NodeOf(const Vec3i& at) const {
    return built_up_ ? SpotAt(at).node : air_.NodeOf(CubeAt(at)).value_or(Node{});
  }
  float HeightOf(const SurveyedColumn& column, int z) const {
    return std::max(column.HeightAboveGround(z), kLeastHeight) * cell_m_;
  }
  float RoughnessOf(const Vec3i& at) const {
    const Vec3d centre_m = CubeAt(at).centre_m;
    if (site_.surface.IsWater(
            static_cast<float>(grid_.origin_m.z + SpotAt(at).column->mean * grid_.cell_m),
            air_.is_lake && air_.is_lake(centre_m.x, centre_m.y))) {
      return site_.surface.sea_roughness_m;
    }
    return air_.cover ? CoverOf(at).roughness_m : site_.surface.roughness_m;
  }
  const ColumnCover& CoverOf(const Vec3i& at) const {
    if (covers_.empty()) covers_.resize(size_t{kBrickSide} * kBrickSide);
    ColumnCover& own = covers_[at.x + kBrickSide * at.y];
    if (own.roughness_m > 0) return own;
    const Cube cube = CubeAt(at);
    own = {static_cast<float>(air_.cover->RoughnessOver({cube.centre_m.x, cube.centre_m.y},
                                                        cube.side_m, site_.surface.roughness_m)),
           air_.CanopyOver(cube)};
    return own;
  }

  const SiteSurvey& survey_;
  const WindSite& site_;
  const Airspace& air_;
  const Grid& grid_;
  int level_;
  Vec3i corner_;
  float cell_m_;
  bool built_up_ = false, porous_ = false;
  bool shaded_ = false;  // Something may stand over it.
  std::array<Spot, size_t{kSide} * kSide * kSide> spots_;
  mutable std::vector<ColumnCover> covers_;  // Each is found at its first use.
};

}  // namespace

float DragCoefficient(float height_m, float roughness_m) {
  return StressCoefficient(1 + height_m / roughness_m);
}

bool BakeBrick(const SiteSurvey& survey, int level, const Vec3i& brick_place, BakedBrick& brick) {
  brick = {};
  return BrickCutter(survey, level, brick_place).Cut(brick);
}

}  // namespace leeward
