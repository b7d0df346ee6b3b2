#include "server/cli/report.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "kernels/codec/surface_codec.h"
#include "kernels/text.h"
#include "server/cli/probes.h"
#include "server/cli/series.h"

namespace leeward {

Json DescribeLayer(const v1::LayerInfo& layer, const LayerStats& stats) {
  const v1::TileLayout& tiles = layer.tiles();
  const double ground_cell_m =
      layer.has_wind() ? std::ldexp(tiles.cell_m(), static_cast<int>(tiles.ground_level()))
                       : tiles.cell_m() * kTileSide / kSurfaceSpan;
  Json levels = Json::array();
  for (const v1::WindInfo::Level& level : layer.wind().levels()) {
    levels.push_back({{"cell_m", level.cell_m()}, {"cells", level.cells()}});
  }
  const bool graph = tiles.graph_cells() > 0;
  Json described = {{"cells", layer.cells()},
                    {"cell_m", graph ? Json() : Json(ground_cell_m)},
                    {"levels", graph ? Json::array() : levels},
                    {"detail_cell_m", tiles.steady_level() > 0 ? Json(tiles.cell_m()) : Json()},
                    {"bytes", stats.host_bytes + stats.gpu_bytes + stats.shared_bytes},
                    {"steps", stats.steps},
                    {"cell_updates", stats.updates},
                    {"step_s", stats.step_s},
                    {"resets", stats.resets},
                    {"phase_s", stats.phase_seconds}};
  if (stats.ranks > 1) described.update({{"ranks", stats.ranks}, {"halo_cells", stats.halo_cells}});
  if (layer.has_river() || layer.has_ripples()) {
    described.update({{"awake_cells", stats.awake_cells}, {"crowded", stats.crowded}});
  }
  if (layer.has_volumes()) {
    described.erase("cell_m");
    described.update({{"particles", stats.particles},
                      {"awake_cells", stats.awake_cells},
                      {"crowded", stats.crowded},
                      {"unconverged_solves", stats.unconverged_solves}});
  }
  if (layer.has_wetness()) {
    described.erase("cell_m");
    described.update({{"surfaces", stats.lasting}, {"awake_cells", stats.awake_cells}});
  }
  if (layer.has_deformables()) {
    described.erase("cell_m");
    described.update(
        {{"particles", stats.particles}, {"unconverged_solves", stats.unconverged_solves}});
  }
  if (layer.has_bodies()) {
    described.erase("cell_m");
    described["bodies"] = stats.lasting;
  }
  for (const LayerFigure& figure : stats.figures) {
    const bool whole = figure.value == std::floor(figure.value);
    described[figure.key] = whole ? Json(std::llround(figure.value)) : Json(figure.value);
  }
  return described;
}

void PrintLayer(const std::string& name, const Json& layer) {
  const int64_t cells = layer["cells"];
  const double megabytes = layer.value("bytes", 0.0) / 1e6;
  if (layer.contains("bodies")) {
    if (const int count = layer.value("bodies", 0); count > 0) PrintOut("  %s: %d\n", name, count);
    return;
  }
  if (layer.contains("volumes")) {
    PrintOut("  %s: %d, with %d particles and %d cells awake, in %.0f MB\n", name,
             layer.value("volumes", 0), layer.value("particles", int64_t{0}),
             layer.value("awake_cells", int64_t{0}), megabytes);
    if (const int count = layer.value("substep_limits", 0); count > 0)
      PrintOut("    %d ticks ran slowly; raise max_substeps or cell_m\n", count);
    if (const int count = layer.value("unconverged_solves", 0); count > 0)
      PrintOut("    %d solves fell short of their tolerance\n", count);
    if (layer.value("crowded", false)) PrintOut("    a liquid needs a higher max_particles\n");
    return;
  }
  if (layer.contains("surfaces")) {
    PrintOut("  %s: %d surfaces, with %d of %d texels awake, in %.0f MB\n", name,
             layer.value("surfaces", 0), layer.value("awake_cells", int64_t{0}), cells, megabytes);
    if (const int64_t count = layer.value("limited_texels", int64_t{0}); count > 0)
      PrintOut(
          "    the limiter slowed %d of %d updates; raise max_substeps, or lower the resolution\n",
          count, layer.value("cell_updates", int64_t{0}));
    return;
  }
  if (layer.contains("deformables")) {
    PrintOut("  %s: %d, with %d vertices and %d tears, in %.0f MB\n", name,
             layer.value("deformables", 0), layer.value("particles", int64_t{0}),
             layer.value("tears", 0), megabytes);
    return;
  }
  if (layer["cell_m"].is_null()) {
    PrintOut("  %s: a graph of %d cells, in %.1f MB\n", name, cells, megabytes);
    return;
  }
  if (layer.contains("wave_height_m")) {
    PrintOut("  %s: waves %.2f m high\n", name, layer.value("wave_height_m", 0.0));
    return;
  }
  if (layer.contains("awake_cells")) {
    PrintOut("  %s: %d cells of %g m are awake, in %.0f MB%s\n", name,
             layer.value("awake_cells", int64_t{0}), layer.value("cell_m", 0.0), megabytes,
             layer.value("crowded", false) ? "; it needs a higher max_cells" : "");
    return;
  }
  PrintOut("  %s: %d cells, of %g m at the ground, in %.0f MB\n", name, cells,
           layer.value("cell_m", 0.0), megabytes);
  for (const Json& level : layer["levels"]) {
    PrintOut("    %9d of %g m\n", level.value("cells", int64_t{0}), level.value("cell_m", 0.0));
  }
  if (!layer["detail_cell_m"].is_null()) {
    PrintOut("    detail volumes have cells of %g m\n", layer.value("detail_cell_m", 0.0));
  }
}

Json DescribeTerrain(const Terrain& terrain) {
  Json cover = Json::array();
  for (const auto& [name, share] : terrain.cover_shares)
    cover.push_back({{"name", name}, {"share", share}});
  return {{"size_m", {terrain.size_m.x, terrain.size_m.y}},
          {"origin_m", {terrain.origin_m.x, terrain.origin_m.y}},
          {"samples", {terrain.columns, terrain.rows}},
          {"min_m", terrain.min_m},
          {"max_m", terrain.max_m},
          {"mean_m", terrain.mean_m},
          {"filled_cells", terrain.filled_cells},
          {"sea_cells", terrain.sea_cells},
          {"cover", cover}};
}

void PrintTerrain(const Json& terrain) {
  PrintOut("  terrain: %.0f x %.0f m, from %.2f to %.2f m high, %d cells filled\n",
           terrain["size_m"][0].get<double>(), terrain["size_m"][1].get<double>(),
           terrain.value("min_m", 0.0), terrain.value("max_m", 0.0),
           terrain.value("filled_cells", int64_t{0}));
  if (const int64_t count = terrain["sea_cells"]; count > 0)
    PrintOut("    %d cells of level or missing sea were given a floor\n", count);
  for (const Json& own : terrain["cover"])
    PrintOut("    %5.1f%% %s\n", 100 * own.value("share", 0.0), own.value("name", ""));
}

// A warning may quote a file's name, which need not be UTF-8.
void Print(const Json& report) {
  const std::string text = report.dump(2, ' ', false, Json::error_handler_t::replace);
  for (const absl::string_view line : absl::StrSplit(text, '\n')) PrintOut("%s\n", line);
}

Json DescribeWorld(const Simulation& simulation, double load_s) {
  const WorldParts& parts = simulation.parts();
  Json report = {{"name", simulation.info().name()},
                 {"device", parts.device},
                 {"load_s", load_s},
                 {"warnings", parts.warnings}};
  report["terrain"] = simulation.info().has_terrain() ? DescribeTerrain(*parts.terrain) : Json();
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    if (layer.has_swell() || layer.has_coast()) continue;
    report["layers"][layer.name()] = DescribeLayer(layer, parts.layers[layer.index()]->stats());
  }
  return report;
}

void PrintWorld(const Json& report) {
  PrintOut("%s: ready in %.1f s on %s\n", report.value("name", ""), report.value("load_s", 0.0),
           report.value("device", ""));
  if (!report["terrain"].is_null()) PrintTerrain(report["terrain"]);
  for (const auto& [name, layer] : report["layers"].items()) PrintLayer(name, layer);
}

Json AuditLayers(const Simulation& simulation) {
  Json ledgers = Json::object();
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    if (!layer.has_wind() && !layer.has_river() && !layer.has_volumes() && !layer.has_wetness())
      continue;
    const LayerLedger ledger = simulation.parts().layers[layer.index()]->Audit();
    ledgers[layer.name()] = {{"initial", ledger.initial},
                             {"injected", ledger.injected},
                             {"drained", ledger.drained},
                             {"current", ledger.current}};
  }
  return ledgers;
}

void PrintRun(const Json& report) {
  PrintWorld(report);
  PrintOut("Simulated %g s in %.2f s\n", report.value("simulated_s", 0.0),
           report.value("wall_s", 0.0));
  if (const auto calls = report.find("gpu_calls_per_tick"); calls != report.end()) {
    PrintOut(
        "  a tick on the GPU: %.1f waits, %.1f submissions, %.1f allocations, %.0f bytes back\n",
        calls->value("waits", 0.0), calls->value("submissions", 0.0),
        calls->value("allocations", 0.0), calls->value("bytes_to_host", 0.0));
  }
  for (const auto& [name, ledger] : report["ledger"].items()) {
    PrintOut("  %s ledger: initial %.7g + injected %.7g - drained %.7g = current %.7g\n", name,
             ledger.value("initial", 0.0), ledger.value("injected", 0.0),
             ledger.value("drained", 0.0), ledger.value("current", 0.0));
  }
  PrintProbes(report["probes"]);
  if (report.contains("series")) PrintSeries(report);
  for (const Json& field : report.value("exported", Json::array())) {
    const std::vector<int> points = field["points"];
    PrintOut("Exported the %s %d times as %s, with %d x %d x %d points %g m apart\n",
             field.value("layer", ""), field.value("frames", 0), field.value("files", ""),
             points[0], points[1], points[2], field.value("spacing_m", 0.0));
  }
}

}  // namespace leeward
