// All that follows from a model's elements: masses, constraints and their colours, and its skin.
#pragma once

#include "kernels/deform/sails.h"

namespace leeward::deform {

struct Edge {
  int32_t a = 0, b = 0;
  float rest_m = 0, compliance = 0;
  bool can_tear = false;  // It is an element's own, and not a span across two.
  int colour = 0;         // Constraints of one colour share no vertex that is free.
};

struct Structure {
  Structure(const Model& model, const Params& params);

  int64_t constraints() const {
    return std::ssize(edges) + std::ssize(tethers) + std::ssize(tet_colours);
  }
  // The square of the fastest ringing that its edges could have as springs.
  double TopFrequencySquared(const Model& model) const;

  std::vector<float> masses_kg;
  float mass_kg = 0;
  std::vector<Edge> edges;
  // Each keeps a vertex, its `a`, within reach of a pinned one.
  std::vector<Edge> tethers;
  std::vector<int> tet_colours;
  // Its links, its triangles all wound alike, or the outward faces of its tetrahedra.
  std::vector<Element> skin;
  // The vertices of the skin, in order. Clients and commands number them so.
  std::vector<int> shown;
  std::vector<Sail> sails;
  float thickness_m = 0;  // That self-collision keeps.
};

}  // namespace leeward::deform
