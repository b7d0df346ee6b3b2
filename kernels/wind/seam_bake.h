// Finds the ghosts of each level, and the faces that they have with its cells.
#pragma once

#include "kernels/graph/nested_graph.h"
#include "kernels/wind/site_survey.h"

namespace leeward {

std::vector<Seam> BakeSeams(const SiteSurvey& survey, const std::vector<CellGraph>& levels);

}  // namespace leeward
