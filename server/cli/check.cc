// `leeward-server check`.
#include <absl/strings/str_cat.h>

#include "input/reading.h"
#include "input/world_file.h"
#include "kernels/mesh/weld.h"
#include "kernels/text.h"
#include "server/assets/mesh_file.h"
#include "server/assets/solid_list.h"
#include "server/cli/commands.h"
#include "server/cli/console.h"
#include "server/cli/report.h"
#include "server/cli/world_picture.h"
#include "server/layers/table.h"
#include "server/layers/wind/bake_cache.h"
#include "server/layers/wind/wind_layer.h"

namespace leeward {
namespace {

// Describes the meshes of a world, and keeps the places of those that are no solids.
class MeshList {
 public:
  MeshList(const Terrain& terrain, int64_t max_bytes) : terrain_(terrain), max_bytes_(max_bytes) {}

  absl::Status AddAll(const v1::World& world) {
    for (int i = 0; i < world.terrain().solids_size(); ++i) {
      const v1::Solid& given = world.terrain().solids(i);
      const PlacedSolid& placed = terrain_.solids.placed()[i];
      if (!placed.is_mesh()) continue;
      Add(absl::StrCat("terrain.solids[", i, "]"), given.name(), given.mesh(),
          placed.solid().mesh->size(), placed.bounds(), true);
    }
    for (const v1::Surface& surface : world.wetness().surfaces()) {
      v1::MeshFile file;
      file.set_file(surface.mesh());
      *file.mutable_scale() = surface.scale();
      file.set_up(surface.up());
      LW_RETURN_IF_ERROR(
          Read("wetness", surface.name(), file,
               surface.body().empty() ? std::optional(PoseOf(surface)) : std::nullopt));
    }
    for (const v1::Deformable& own : world.deformables()) {
      LW_RETURN_IF_ERROR(Read("deformables", own.name(),
                              own.has_cloth() ? own.cloth().mesh() : own.soft().mesh(),
                              PoseOf(own)));
    }
    for (const v1::Body& body : world.bodies()) {
      for (const v1::Part& part : body.parts())
        LW_RETURN_IF_ERROR(Read("bodies", body.name(), part.mesh(), std::nullopt));
    }
    return absl::OkStatus();
  }

  const Json& json() const { return json_; }
  std::span<const Bounds> boxes() const { return boxes_; }

 private:
  template <class Placed>
  static v1::Solid PoseOf(const Placed& placed) {
    v1::Solid pose;
    *pose.mutable_position_m() = placed.position_m();
    *pose.mutable_rotation_deg() = placed.rotation_deg();
    pose.set_above_ground(placed.above_ground());
    return pose;
  }

  // With no pose, it is left in the axes of its part.
  absl::Status Read(const char* use, const std::string& name, const v1::MeshFile& file,
                    const std::optional<v1::Solid>& pose) {
    if (file.file().empty()) return absl::OkStatus();
    v1::Solid solid = pose.value_or(v1::Solid());
    solid.set_mesh(file.file());
    *solid.mutable_scale() = file.scale();
    solid.set_up(file.up());
    LW_ASSIGN_OR_RETURN(const Affine placement, PlaceSolid(solid, terrain_));
    LW_ASSIGN_OR_RETURN(Triangles mesh, ReadMeshFile(file.file(), max_bytes_));
    for (Vec3d& vertex : mesh.vertices) vertex = placement(vertex);
    Add(use, name, file.file(), mesh.corners.size(), BoundsOf(mesh.vertices), pose.has_value());
    if (pose) boxes_.push_back(BoundsOf(mesh.vertices));
    return absl::OkStatus();
  }

  void Add(const std::string& use, const std::string& name, const std::string& file,
           size_t triangles, const Bounds& box, bool is_placed) {
    json_.push_back({{"use", use},
                     {"name", name},
                     {"file", file},
                     {"triangles", triangles},
                     {"low_m", {box.low.x, box.low.y, box.low.z}},
                     {"high_m", {box.high.x, box.high.y, box.high.z}},
                     {"axes", is_placed ? "world" : "own"}});
  }

  const Terrain& terrain_;
  int64_t max_bytes_;
  Json json_ = Json::array();
  std::vector<Bounds> boxes_;
};

absl::StatusOr<Json> DescribeUnbakedWind(const v1::World& world, const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const WindSettings settings, CheckWind(world, context));
  LW_ASSIGN_OR_RETURN(const WindForecast forecast, ForecastWind(settings, context));
  const Grid& grid = settings.site.grid;
  return Json{{"cells", std::llround(settings.size.cells)},
              {"cell_m", settings.graph ? Json() : Json(grid.cell_m)},
              {"top_m", settings.graph ? Json() : Json(grid.bounds().high.z)},
              {"bytes", forecast.bytes},
              {"cores", forecast.cores}};
}

absl::StatusOr<Json> Describe(const CommonOptions& common, const v1::World& world,
                              WorldParts& parts) {
  LoadOptions options = common.load;
  options.cache_folder.clear();
  ProgressBar bar(world.name());
  LayerContext context{.memory = std::make_shared<MemoryQuota>(common.limits.max_memory_bytes,
                                                               common.limits.max_gpu_memory_bytes),
                       .progress = std::ref(bar),
                       .check_only = true};
  LW_ASSIGN_OR_RETURN(parts, MakeLoader(options, common.limits)(world, context));
  const Terrain& terrain = *parts.terrain;
  Json report = {{"name", world.name()}, {"terrain", {}}, {"wind", {}}, {"layers", Json::object()}};
  int64_t bytes = terrain.bytes();
  if (!world.wind().has_graph()) {
    report["terrain"] = DescribeTerrain(terrain);
    report["terrain"].update(
        {{"read_as", terrain.format},
         {"spacing_m", {terrain.spacing_m.x, terrain.spacing_m.y}},
         {"sea_level_m", terrain.sea_level_m ? Json(*terrain.sea_level_m) : Json()},
         {"solids", terrain.solid_names.size()}});
  }
  if (HasLayer(world, "wind")) {
    context.terrain = parts.terrain;
    context.scene = parts.scene;
    LW_ASSIGN_OR_RETURN(context.device, options.devices->Open(options.threads));
    context.warn = [&](const std::string& warning) { parts.warnings.push_back(warning); };
    LW_ASSIGN_OR_RETURN(report["wind"], DescribeUnbakedWind(world, context));
    bytes += report["wind"]["bytes"].get<int64_t>();
  }
  for (const auto& layer : parts.layers) {
    v1::LayerInfo info;
    layer->Describe(info);
    const Json described = DescribeLayer(info, layer->stats());
    bytes += described["bytes"].get<int64_t>();
    if (!info.has_swell() && !info.has_coast()) report["layers"][info.name()] = described;
  }
  report.update({{"bytes", bytes}, {"warnings", parts.warnings}});
  return report;
}

void PrintCheck(const Json& report) {
  PrintOut("%s: loads, in about %.0f MB\n", report.value("name", ""),
           report.value("bytes", 0.0) / 1e6);
  if (const Json& terrain = report["terrain"]; !terrain.is_null()) {
    PrintTerrain(terrain);
    PrintOut("    %s\n    %d x %d samples, %.6g and %.6g m apart, from (%.8g, %.8g); %d solids\n",
             terrain.value("read_as", ""), terrain["samples"][0].get<int>(),
             terrain["samples"][1].get<int>(), terrain["spacing_m"][0].get<double>(),
             terrain["spacing_m"][1].get<double>(), terrain["origin_m"][0].get<double>(),
             terrain["origin_m"][1].get<double>(), terrain.value("solids", 0));
  }
  for (const Json& mesh : report["meshes"]) {
    const std::array<double, 3> low = mesh["low_m"], high = mesh["high_m"];
    const std::string name = mesh["name"];
    PrintOut("  %s%s: %s, %d triangles\n", mesh.value("use", ""), name.empty() ? "" : " " + name,
             std::filesystem::path(mesh.value("file", "")).filename().string(),
             mesh.value("triangles", 0));
    PrintOut("    %.4g x %.4g x %.4g m, from (%.6g, %.6g, %.6g) to (%.6g, %.6g, %.6g)%s\n",
             high[0] - low[0], high[1] - low[1], high[2] - low[2], low[0], low[1], low[2], high[0],
             high[1], high[2], mesh["axes"] == "own" ? " in its own axes" : "");
  }
  if (const Json& wind = report["wind"]; !wind.is_null()) {
    const std::string cells =
        wind["cell_m"].is_null()
            ? ""
            : absl::StrFormat(" of %g m at the ground, up to z = %.0f m", wind.value("cell_m", 0.0),
                              wind.value("top_m", 0.0));
    PrintOut("  wind: about %d cells%s, in %.0f MB; about %.2g cores keep real time\n",
             wind.value("cells", int64_t{0}), cells, wind.value("bytes", 0.0) / 1e6,
             wind.value("cores", 0.0));
  }
  for (const auto& [name, layer] : report["layers"].items()) PrintLayer(name, layer);
  for (const Json& warning : report["warnings"])
    PrintOut("  warning: %s\n", warning.get<std::string>());
  if (report["warnings"].empty()) PrintOut("  no warnings\n");
}

absl::Status CheckPicture(const std::filesystem::path& picture, v1::World world) {
  if (ExtensionOf(picture) != ".png") return Invalid("--draw writes a PNG; end its name with .png");
  if (world.wind().has_graph()) return Invalid("a graph has no places to draw; leave --draw out");
  for (const NamedFile& file : FilesOf(world)) {
    if (std::error_code ignored; std::filesystem::equivalent(*file.path, picture, ignored))
      return Invalid("--draw would replace %s; give another name", file.field);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Check(const CommonOptions& common, const std::filesystem::path& file,
                   const std::filesystem::path& picture) {
  LW_ASSIGN_OR_RETURN(const v1::World world, ReadCheckedWorld(file));
  if (!picture.empty()) LW_RETURN_IF_ERROR(CheckPicture(picture, world));
  WorldParts parts;
  absl::StatusOr<Json> report = Describe(common, world, parts);
  LW_RETURN_IF_ERROR(InFile(file, report.status()));
  MeshList meshes(*parts.terrain, common.limits.max_memory_bytes);
  LW_RETURN_IF_ERROR(InFile(file, meshes.AddAll(world)));
  (*report)["meshes"] = meshes.json();
  common.json ? Print(*report) : PrintCheck(*report);
  return picture.empty() ? absl::OkStatus() : DrawWorld(*parts.terrain, meshes.boxes(), picture);
}

}  // namespace leeward
