#include "server/rpc/geometry.h"

#include "server/assets/solid_meshes.h"
#include "server/assets/terrain_change.h"

namespace leeward {
namespace {

constexpr size_t kGeometryBytes = (4 << 20) - 1024;
constexpr size_t kSolidsBytes = 3 << 20;

// The part of it that covers `wanted_m`. A thinned raster still reaches from the first sample to
// the last.
void FillRaster(const Terrain& terrain, int max_side, const Bounds& wanted_m, v1::Raster& raster) {
  const double thinning =
      std::max(1.0, (std::max(terrain.columns, terrain.rows) - 1.0) / (max_side - 1));
  struct Axis {
    int first, count;
    double first_m, spacing_m;
  };
  const auto axis = [&](int samples, double first_m, double spacing_m, double low_m,
                        double high_m) {
    const int all = std::min(max_side, static_cast<int>(std::ceil((samples - 1) / thinning)) + 1);
    if (samples > 1) spacing_m *= (samples - 1.0) / (all - 1);
    const auto index = [&](double at) { return static_cast<int>(std::clamp(at, 0.0, all - 1.0)); };
    const int first = index(std::floor((low_m - first_m) / spacing_m));
    return Axis{first, index(std::ceil((high_m - first_m) / spacing_m)) - first + 1,
                first_m + first * spacing_m, spacing_m};
  };
  const Axis x = axis(terrain.columns, terrain.first_sample_m.x, terrain.spacing_m.x,
                      wanted_m.low.x, wanted_m.high.x);
  const Axis y = axis(terrain.rows, terrain.first_sample_m.y, terrain.spacing_m.y, wanted_m.low.y,
                      wanted_m.high.y);
  raster.set_columns(x.count);
  raster.set_rows(y.count);
  raster.mutable_first_m()->set_x(x.first_m);
  raster.mutable_first_m()->set_y(y.first_m);
  raster.mutable_spacing_m()->set_x(x.spacing_m);
  raster.mutable_spacing_m()->set_y(y.spacing_m);
  raster.mutable_values()->Reserve(x.count * y.count);
  for (int row = y.first; row < y.first + y.count; ++row) {
    for (int column = x.first; column < x.first + x.count; ++column) {
      raster.add_values(thinning == 1
                            ? terrain.SampleAt(column, row)
                            : terrain.HeightAt(terrain.first_sample_m.x + column * x.spacing_m,
                                               terrain.first_sample_m.y + row * y.spacing_m));
    }
  }
}

}  // namespace

void FillGeometry(const Terrain& terrain, const Terrain* held, const Layers& layers, int max_side,
                  v1::GetGeometryResponse& response) {
  std::optional<Bounds> wanted_m;
  if (held != nullptr) {
    response.set_is_change(true);
    const std::set<std::string> names = ChangedNames(*held, terrain);
    response.mutable_removed_solids()->Add(names.begin(), names.end());
    AddSolidMeshes(terrain, kSolidsBytes - std::min(response.ByteSizeLong(), kSolidsBytes),
                   response, &names);
    for (const Bounds& box : ChangedGround(*held, terrain))
      wanted_m = wanted_m.value_or(box).With(box.low).With(box.high);
  } else {
    for (const auto& layer : layers) layer->AddGeometry(response);
    AddSolidMeshes(terrain, kSolidsBytes - response.ByteSizeLong(), response);
    wanted_m = Bounds{}.Grown(HUGE_VAL);
  }
  if (!wanted_m) return;
  const size_t heights_that_fit = (kGeometryBytes - response.ByteSizeLong()) / sizeof(float);
  const double side = std::min<double>(max_side, std::sqrt(heights_that_fit));
  FillRaster(terrain, static_cast<int>(side), *wanted_m, *response.mutable_heights_m());
}

}  // namespace leeward
