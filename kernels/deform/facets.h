// Which of a model's elements meet.
#pragma once

#include <span>

#include "kernels/deform/model.h"

namespace leeward::deform {

// An element without one of its corners, in order, and that corner.
struct Facet {
  std::array<int, 3> key;
  int element, corner;
};

// Calls `visit(span)` for each set of elements that share one.
template <class Visit>
void ForEachFacet(const Model& model, const Visit& visit) {
  std::vector<Facet> facets;
  for (int index = 0; index < std::ssize(model.elements); ++index) {
    for (int corner = 0; corner < model.corners; ++corner) {
      Facet& facet = facets.emplace_back(Facet{{-1, -1, -1}, index, corner});
      for (int other = 1; other < model.corners; ++other)
        facet.key[other - 1] = model.elements[index][(corner + other) % model.corners];
      std::ranges::sort(facet.key);
    }
  }
  std::ranges::stable_sort(facets, {}, &Facet::key);
  for (auto first = facets.begin(), last = first; first != facets.end(); first = last) {
    while (last != facets.end() && last->key == first->key) ++last;
    visit(std::span(first, last));
  }
}

}  // namespace leeward::deform
