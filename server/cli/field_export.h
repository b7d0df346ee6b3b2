// The wind and the river on regular grids: legacy VTK for ParaView, and ESRI ASCII grids for a GIS.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/cli/report.h"

namespace leeward {

// Its points are the middles of cubes, or of squares if it has one layer.
struct ExportGrid {
  Vec3d corner_m;
  double spacing_m = 1;
  Vec3i points;
};

class FieldExport {
 public:
  // The simulation must outlive it, and the folder must exist.
  FieldExport(Simulation& simulation, const std::filesystem::path& folder);

  // Writes whichever of the two the world has, as they are now. The files' names end in `number`.
  absl::Status Write(int number);
  Json Describe() const;

 private:
  struct Field {
    const v1::LayerInfo* layer;
    std::string stem;  // What its files' paths start with.
    ExportGrid grid;
  };

  Simulation& simulation_;
  std::vector<Field> fields_;
  int frames_ = 0;
};

}  // namespace leeward
