#include "server/layers/wind/graph_settings.h"

#include <algorithm>
#include <numbers>

#include "kernels/codec/cell_names.h"
#include "server/layers/wind/cell_choice.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr int kMostCells = 1 << 16;
constexpr int kMostConnections = 1 << 18;
// Cells merge in groups, and each waits for its group's longest list.
constexpr int kMostConnectionsOfACell = 64;
constexpr size_t kLongestName = 64;
constexpr double kLeastStepLengthM = 0.05;
// A cell with explicit connections costs about as much as this many in bricks.
constexpr double kCostOfACell = 3;

absl::Status RefuseTerrainKeys(const v1::Wind& wind) {
  for (const auto& [set, field] : {std::pair(wind.has_cell_m(), "cell_m"),
                                   {wind.has_ceiling_m(), "ceiling_m"},
                                   {wind.has_levels(), "levels"},
                                   {wind.has_budget(), "budget"},
                                   {!wind.regions().empty(), "regions"},
                                   {!wind.portals().empty(), "portals"},
                                   {!wind.aloft().empty(), "aloft"},
                                   {wind.has_second_order(), "second_order"},
                                   {wind.has_detail(), "detail"}}) {
    if (set)
      return Invalid("%s is for a terrain, and this wind has a graph; leave it unset", field);
  }
  return absl::OkStatus();
}

absl::StatusOr<ListedGraph::Cell> ReadCell(const v1::Graph::Cell& given, int id, CellNames& ids) {
  if (given.name().size() > kLongestName) {
    return Invalid("name has %d bytes; give up to %d", given.name().size(), kLongestName);
  }
  if (const absl::StatusOr<int> other = ids.Find(given.name()); other.ok()) {
    return Invalid("name \"%s\" is also that of cell %d; give each its own", given.name(), *other);
  }
  ids.Add(given.name(), id);
  ListedGraph::Cell cell{.outside = given.outside()};
  // The open air's volume changes nothing.
  const double volume_m3 = given.outside() && given.volume_m3() == 0 ? 1000 : given.volume_m3();
  LW_ASSIGN_OR_RETURN(cell.volume_m3, InRange("volume_m3", volume_m3, 1e-3, 1e9));
  const double cube_m2 = 6 * std::cbrt(volume_m3 * volume_m3);
  LW_ASSIGN_OR_RETURN(cell.wall_m2,
                      InRange("wall_m2", given.has_wall_m2() ? given.wall_m2() : cube_m2, 0, 1e9));
  return cell;
}

absl::StatusOr<int> FindCell(const char* field, const std::string& name, const CellNames& ids) {
  const absl::StatusOr<int> id = ids.FindNameOrId(name);
  if (id.ok()) return *id;
  return Invalid("%s: %s", field, std::string(id.status().message()));
}

absl::StatusOr<ListedGraph::Link> ReadLink(const v1::Graph::Connection& given, const CellNames& ids,
                                           double most_push_mps) {
  ListedGraph::Link link;
  LW_ASSIGN_OR_RETURN(link.from, FindCell("from", given.from(), ids));
  LW_ASSIGN_OR_RETURN(link.to, FindCell("to", given.to(), ids));
  if (link.from == link.to) return Invalid("to is the same cell as from; join two cells");
  LW_ASSIGN_OR_RETURN(link.area_m2, InRange("area_m2", given.area_m2(), 1e-4, 1e6));
  if (given.has_direction()) {
    LW_ASSIGN_OR_RETURN(const Vec3d direction, Finite("direction", given.direction()));
    if (Length(direction) < 1e-9)
      return Invalid("direction has no length; give one such as [1, 0, 0]");
    link.direction = Cast<float>(Normalized(direction));
  }
  LW_ASSIGN_OR_RETURN(const Vec3d degrees, Finite("rotation_deg", given.rotation_deg()));
  for (int axis = 0; axis < 3; ++axis) {
    const auto radians = static_cast<float>(std::fmod(degrees[axis], 360) * std::numbers::pi / 180);
    link.rotation = FromAxisAngle(Cast<float>(FaceStep(2 * axis + 1)), radians) * link.rotation;
  }
  LW_ASSIGN_OR_RETURN(link.push_mps,
                      InRange("push_mps", given.push_mps(), -most_push_mps, most_push_mps));
  return link;
}

absl::Status CheckCosts(const ListedGraph& graph) {
  std::vector<int> counts(graph.cells.size());
  for (const ListedGraph::Link& link : graph.links) ++counts[link.from], ++counts[link.to];
  if (const auto most = std::ranges::max_element(counts); *most > kMostConnectionsOfACell) {
    return Invalid("graph.cells[%d] has %d connections, and the limit is %d; split the cell",
                   most - counts.begin(), *most, kMostConnectionsOfACell);
  }
  const std::vector<double> lengths_m = graph.StepLengths();
  const auto least = std::ranges::min_element(lengths_m);
  if (*least >= kLeastStepLengthM) return absl::OkStatus();
  return Invalid(
      "graph.cells[%d] is as thin as a cell of %.2g m, for the area of its connections, and the "
      "limit is %g m; give it more volume_m3",
      least - lengths_m.begin(), *least, kLeastStepLengthM);
}

}  // namespace

absl::Status ReadGraph(const v1::Wind& wind, WindSettings& settings) {
  LW_RETURN_IF_ERROR(RefuseTerrainKeys(wind));
  const v1::Graph& given = wind.graph();
  const int cells = given.cells_size();
  if (cells < 1 || cells > kMostCells || given.connections_size() > kMostConnections) {
    return Invalid("graph has %d cells and %d connections; give 1 to %d, and up to %d", cells,
                   given.connections_size(), kMostCells, kMostConnections);
  }
  ListedGraph graph{.roughness_m = settings.site.surface.roughness_m};
  CellNames ids(cells);
  for (int id = 0; id < cells; ++id) {
    const absl::StatusOr<ListedGraph::Cell> cell = ReadCell(given.cells(id), id, ids);
    LW_RETURN_IF_ERROR(Within(absl::StrFormat("graph.cells[%d].", id), cell.status()));
    graph.cells.push_back(*cell);
    settings.cell_names.push_back(given.cells(id).name());
  }
  for (int i = 0; i < given.connections_size(); ++i) {
    const absl::StatusOr<ListedGraph::Link> link =
        ReadLink(given.connections(i), ids, settings.weather.max_push_mps);
    LW_RETURN_IF_ERROR(Within(absl::StrFormat("graph.connections[%d].", i), link.status()));
    graph.links.push_back(*link);
  }
  LW_RETURN_IF_ERROR(CheckCosts(graph));

  const Grid grid = settings.site.grid = graph.Storage();
  // So far down that sampling sees no ground.
  settings.site.ground = [floor_m = -4 * grid.cell_m - 1](double, double) { return floor_m; };
  settings.tiles.graph_cells = cells;
  const double stored = 1.0 * grid.cells.x * kSlabCells;
  settings.size = {.cells = 1.0 * cells,
                   .most_stored_cells = stored,
                   .bytes = 300 * stored + 200.0 * given.connections_size(),
                   .updates = kCostOfACell * cells};
  settings.cores = CoresFor(settings.size.updates, grid.cell_m);
  settings.graph = std::move(graph);
  return absl::OkStatus();
}

}  // namespace leeward
