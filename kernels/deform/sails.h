// The pieces of cloth that their pins hold at an angle to the wind.
#pragma once

#include "kernels/deform/model.h"

namespace leeward::deform {

inline constexpr int kMostSailCorners = 4;

// A connected piece whose pinned vertices are not on one line. Any other turns into the wind, as a
// flag does.
struct Sail {
  std::vector<int> vertices;
  std::vector<Element> triangles;
  std::vector<int> corners;  // Pinned vertices that are far apart.
};

// The model's triangles, with some turned over so that neighbours face the same way.
std::vector<Element> WoundAlike(const Model& model);
std::vector<Sail> SailsOf(const Model& model, const std::vector<Element>& wound_alike);

}  // namespace leeward::deform
