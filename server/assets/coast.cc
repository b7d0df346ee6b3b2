#include "server/assets/coast.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "leeward/v1/terrain.pb.h"
#include "server/assets/nodata.h"

namespace leeward {
namespace {

// Dean's (1977) beach profile, depth = A distance^(2/3), with the A of coarse sand.
constexpr double kDeanScale = 0.2;
constexpr double kShelfDepthM = 200;
// Missing data is sea if a quarter of the ground along it is no higher over the sea than this.
constexpr float kShoreM = 30;
// Ground that is further under the sea than this is its true floor, and no tidal flat or polder.
constexpr float kFlatsM = 5;
// How far a world's sea may be from the 0 at which a survey has it.
constexpr float kTideM = 3;
// A hole that is filled to within this of the sea's level is part of it.
constexpr float kFilledShoreM = 0.5f;

class Coast {
 public:
  Coast(const v1::Terrain& description, double rounding_m, Terrain& terrain)
      : terrain_(terrain),
        heights_(terrain.heights),
        level_m_(static_cast<float>(description.sea_level_m())),
        rounding_m_(static_cast<float>(rounding_m)),
        sea_(heights_.size()) {
    const int64_t columns = terrain.columns, rows = terrain.rows;
    for (const v1::Vec3& place : description.sea_from_m()) {
      const auto nearest = [](double steps, int64_t count) {
        return std::llround(Clamp(steps, 0.0, static_cast<double>(count - 1)));
      };
      starts_.push_back(
          nearest((place.y() - terrain.first_sample_m.y) / terrain.spacing_m.y, rows) * columns +
          nearest((place.x() - terrain.first_sample_m.x) / terrain.spacing_m.x, columns));
    }
    starts_are_given_ = !starts_.empty();
    if (starts_are_given_) return;
    for (int64_t x = 0; x < columns; ++x)
      starts_.insert(starts_.end(), {x, (rows - 1) * columns + x});
    for (int64_t y = 0; y < rows; ++y)
      starts_.insert(starts_.end(), {y * columns, (y + 1) * columns - 1});
  }

  void Fill(bool is_survey) {
    const std::vector<int64_t> rim = RimOfData();
    const auto share = [&](const auto& is) {
      return static_cast<double>(
                 std::ranges::count_if(rim, [&](int64_t at) { return is(heights_[at]); })) /
             static_cast<double>(std::max<size_t>(rim.size(), 1));
    };
    // A map that has the sea's true floor meets a level only along a contour.
    const auto has_sea_at = [&](float level_m) {
      return share([&](float height_m) { return std::abs(height_m - level_m) <= rounding_m_; }) >
             std::min(share([&](float height_m) { return height_m < level_m - rounding_m_; }), 0.1);
    };
    if (is_survey && std::abs(level_m_) <= kTideM && has_sea_at(0)) level_m_ = 0;
    if (has_sea_at(level_m_)) {
      FindLevelSea(rim);
    } else if (share([&](float height_m) { return height_m < level_m_ - kFlatsM; }) < 0.05) {
      FindMissingSea();
    } else {
      FillMissing();
    }
    Deepen();
  }

 private:
  // Visits the samples that are joined to a start through those for which `enter` is true. It must
  // be so only once for each.
  template <class Enter>
  void Flood(int64_t start, const Enter& enter) const {
    std::deque<int64_t> waiting;
    const auto visit = [&](int64_t at) {
      if (enter(at)) waiting.push_back(at);
    };
    const int64_t columns = terrain_.columns;
    for (visit(start); !waiting.empty(); waiting.pop_front()) {
      const int64_t at = waiting.front();
      if (at % columns > 0) visit(at - 1);
      if (at % columns + 1 < columns) visit(at + 1);
      if (at >= columns) visit(at - columns);
      if (at + columns < std::ssize(heights_)) visit(at + columns);
    }
  }

  // The starts that have data, and the samples around the missing data at the others.
  std::vector<int64_t> RimOfData() const {
    std::vector<bool> seen(heights_.size());
    std::vector<int64_t> rim;
    for (const int64_t start : starts_) {
      Flood(start, [&](int64_t at) {
        if (seen[at]) return false;
        seen[at] = true;
        if (!std::isnan(heights_[at])) rim.push_back(at);
        return std::isnan(heights_[at]);
      });
    }
    return rim;
  }

  void FindLevelSea(std::span<const int64_t> rim) {
    const std::vector<bool> missing = FillMissing();
    for (const int64_t start : rim) {
      if (heights_[start] < level_m_ - rounding_m_) continue;
      Flood(start, [&](int64_t at) {
        if (sea_[at] || heights_[at] > level_m_ + (missing[at] ? kFilledShoreM : rounding_m_))
          return false;
        terrain_.filled_cells -= missing[at] ? 1 : 0;
        return bool{sea_[at] = true};
      });
    }
  }

  void FindMissingSea() {
    std::vector<bool> seen(heights_.size());
    for (const int64_t start : starts_) {
      if (seen[start] || !std::isnan(heights_[start])) continue;
      int64_t rim = 0, low = 0;
      Flood(start, [&](int64_t at) {
        if (std::isnan(heights_[at])) return !seen[at] && (seen[at] = true);
        ++rim;
        low += heights_[at] <= level_m_ + kShoreM ? 1 : 0;
        return false;
      });
      if (4 * low < rim && !starts_are_given_) continue;
      Flood(start, [&](int64_t at) {
        if (!std::isnan(heights_[at])) return false;
        heights_[at] = level_m_;
        --terrain_.filled_cells;
        return bool{sea_[at] = true};
      });
    }
    FillMissing();
  }

  std::vector<bool> FillMissing() {
    std::vector<bool> missing(heights_.size());
    for (size_t at = 0; at < heights_.size(); ++at) missing[at] = std::isnan(heights_[at]);
    FillHoles(heights_, terrain_.columns, terrain_.rows);
    return missing;
  }

  // By a chamfer transform, whose steps to eight neighbours are within 8% of straight lines.
  std::vector<float> DistancesToLand() const {
    const int64_t columns = terrain_.columns, rows = terrain_.rows;
    const auto east_m = static_cast<float>(terrain_.spacing_m.x),
               north_m = static_cast<float>(terrain_.spacing_m.y),
               diagonal_m = std::hypot(east_m, north_m);
    std::vector<float> distances_m(heights_.size());
    for (size_t at = 0; at < heights_.size(); ++at) {
      // The floor goes on from flats that are under water.
      const float flat = std::max(level_m_ - heights_[at], 0.0f) / static_cast<float>(kDeanScale);
      distances_m[at] = sea_[at] ? INFINITY : flat * std::sqrt(flat);
    }
    for (const int way : {1, -1}) {
      for (int64_t i = 0; i < columns * rows; ++i) {
        const int64_t at = way > 0 ? i : columns * rows - 1 - i, x = i % columns;
        float& own_m = distances_m[at];
        if (x > 0) own_m = std::min(own_m, distances_m[at - way] + east_m);
        if (i < columns) continue;
        const int64_t behind = at - way * columns;
        own_m = std::min(own_m, distances_m[behind] + north_m);
        if (x > 0) own_m = std::min(own_m, distances_m[behind - way] + diagonal_m);
        if (x + 1 < columns) own_m = std::min(own_m, distances_m[behind + way] + diagonal_m);
      }
    }
    return distances_m;
  }

  void Deepen() {
    terrain_.sea_cells = std::count(sea_.begin(), sea_.end(), true);
    if (terrain_.sea_cells == 0) return;
    const std::vector<float> distances_m = DistancesToLand();
    for (size_t at = 0; at < heights_.size(); ++at) {
      if (!sea_[at]) continue;
      const double root = std::cbrt(distances_m[at]);
      const double depth_m = std::min(kDeanScale * root * root, kShelfDepthM);
      heights_[at] = std::min(heights_[at], static_cast<float>(level_m_ - depth_m));
      terrain_.min_m = std::min<double>(terrain_.min_m, heights_[at]);
    }
  }

  Terrain& terrain_;
  std::vector<float>& heights_;
  float level_m_, rounding_m_;
  std::vector<bool> sea_;
  std::vector<int64_t> starts_;  // From which the sea spreads.
  bool starts_are_given_ = false;
};

}  // namespace

void FillCoast(const v1::Terrain& description, double rounding_m, bool is_survey,
               Terrain& terrain) {
  Coast(description, rounding_m, terrain).Fill(is_survey);
}

}  // namespace leeward
