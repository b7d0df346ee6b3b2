// Cuts one brick's cells.
#pragma once

#include <optional>

#include "kernels/wind/site_survey.h"

namespace leeward {

struct BakedBrick {
  BrickShape shape;
  float mixing[kBrickCells];
  float exposure[kBrickCells];
  float veer[kBrickCells];
};

// False if the brick has no cells and no ghosts.
bool BakeBrick(const SiteSurvey& survey, int level, const Vec3i& brick_place, BakedBrick& brick);

// The quadratic drag coefficient that the log law gives air at a height over a surface.
float DragCoefficient(float height_m, float roughness_m);

}  // namespace leeward
