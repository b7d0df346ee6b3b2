#include "server/cli/world_picture.h"

#include <png.h>

#include <algorithm>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kLongerSidePixels = 1024;
constexpr Vec3d kLowland{150, 175, 125}, kHighland{240, 230, 210}, kShallows{150, 205, 225},
    kDeeps{25, 70, 140}, kCanopy{35, 105, 45}, kSmoothCover{235, 230, 200},
    kRoughCover{175, 95, 80}, kWall{25, 25, 25}, kPorous{140, 90, 40}, kHollow{215, 40, 40},
    kOutline{220, 40, 200};

Vec3d Mix(const Vec3d& a, const Vec3d& b, double share) {
  return a + (b - a) * Clamp(share, 0.0, 1.0);
}

Vec3d GroundColour(const Terrain& terrain, double x_m, double y_m, double pixel_m) {
  const double ground_m = terrain.HeightAt(x_m, y_m);
  if (const double depth_m = terrain.FloorAt(x_m, y_m) - ground_m; depth_m > 0)
    return Mix(kShallows, kDeeps, std::sqrt(depth_m / 50));
  const double lowest_m = std::max(terrain.min_m, terrain.sea_level_m.value_or(terrain.min_m));
  Vec3d colour = Mix(kLowland, kHighland, (ground_m - lowest_m) / (terrain.max_m - lowest_m));
  if (terrain.cover) {
    const CoverClass& own = terrain.cover->At(x_m, y_m);
    if (own.roughness_m) {
      const double decades = std::log10(*own.roughness_m / 0.03);
      colour = Mix(kLowland, decades < 0 ? kSmoothCover : kRoughCover, std::abs(decades) / 1.5);
    }
    colour = Mix(colour, kCanopy, std::sqrt(own.canopy_m / 20));
  }
  const double step_m = std::max(pixel_m, terrain.spacing_m.x / 2);
  const Vec3d normal = Normalized(
      Vec3d{terrain.HeightAt(x_m - step_m, y_m) - terrain.HeightAt(x_m + step_m, y_m),
            terrain.HeightAt(x_m, y_m - step_m) - terrain.HeightAt(x_m, y_m + step_m), 2 * step_m});
  // Lit from the north-west, as maps are.
  return colour * Clamp(0.3 + 0.9 * Dot(normal, Vec3d{-0.5, 0.5, 0.7}), 0.3, 1.05);
}

Vec3d ColourAt(const Terrain& terrain, double x_m, double y_m, double pixel_m) {
  const Vec3d ground = GroundColour(terrain, x_m, y_m, pixel_m);
  if (terrain.solids.empty()) return ground;
  Bounds column = Bounds{{x_m, y_m, -1e9}, {x_m, y_m, 1e9}}.Grown(pixel_m / 2);
  Vec3d colour = ground;
  for (const PlacedSolid* placed : terrain.solids.Overlapping(column)) {
    const Bounds& box = placed->bounds();
    const Segment down({x_m, y_m, box.high.z + 1}, {x_m, y_m, box.low.z - 1});
    const bool is_thin = std::min(box.HalfSize().x, box.HalfSize().y) < pixel_m / 2;
    if (!is_thin && !(placed->is_mesh() ? placed->AnyCrossing(down, [](double) { return true; })
                                        : placed->Inside(down).has_value())) {
      continue;
    }
    const Solid::Role role = placed->solid().role;
    colour = role == Solid::Role::kWall
                 ? kWall
                 : Mix(colour, role == Solid::Role::kHollow ? kHollow : kPorous, 0.6);
  }
  return colour;
}

}  // namespace

absl::Status DrawWorld(const Terrain& terrain, std::span<const Bounds> boxes,
                       const std::filesystem::path& path) {
  const double pixel_m = std::max(terrain.size_m.x, terrain.size_m.y) / kLongerSidePixels;
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<uint32_t>(std::ceil(terrain.size_m.x / pixel_m)),
                  .height = static_cast<uint32_t>(std::ceil(terrain.size_m.y / pixel_m)),
                  .format = PNG_FORMAT_RGB};
  std::vector<uint8_t> pixels;
  for (uint32_t row = 0; row < image.height; ++row) {
    const double y_m = terrain.origin_m.y + terrain.size_m.y - (row + 0.5) * pixel_m;
    for (uint32_t column = 0; column < image.width; ++column) {
      const double x_m = terrain.origin_m.x + (column + 0.5) * pixel_m;
      const bool outlined = std::ranges::any_of(boxes, [&](const Bounds& box) {
        const double outside_m =
            std::max({box.low.x - x_m, x_m - box.high.x, box.low.y - y_m, y_m - box.high.y});
        return outside_m >= 0 && outside_m < 2 * pixel_m;
      });
      const Vec3d colour = outlined ? kOutline : ColourAt(terrain, x_m, y_m, pixel_m);
      for (int i = 0; i < 3; ++i)
        pixels.push_back(static_cast<uint8_t>(Clamp(colour[i], 0.0, 255.0)));
    }
  }
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) != 0)
    return absl::OkStatus();
  return Invalid("%s cannot be written (%s); check the folder", path.string(), image.message);
}

}  // namespace leeward
