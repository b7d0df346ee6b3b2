#include "kernels/deform/tables.h"

#include <bit>
#include <numbers>

#include "kernels/deform/air.h"

namespace leeward::deform {
namespace {

// The volume model's bulk modulus, over its Young's.
constexpr float kBulk = 20;

class Builder {
 public:
  Builder(std::span<Body* const> bodies, const Scheme& scheme, Tables& tables)
      : bodies_(bodies),
        scheme_(scheme),
        tables_(tables),
        to_slots_(scheme.jacobi || scheme.has_springs()) {}

  void Build() {
    AddParticles();
    AddEdges(tables_.edges, &Structure::edges);
    AddEdges(tables_.tethers, &Structure::tethers);
    AddTets(tables_.tets, Elasticity::kFiniteElements);
    AddTets(tables_.volumes, Elasticity::kVolume);
    AddReceivers();
    AddFaces();
    AddStrands();
    AddMatches();
  }

 private:
  // Each item of a group has its own idle particle and waste slot, so that padding cannot race.
  int32_t idle(size_t item) const {
    return static_cast<int32_t>(tables_.particles - kItemGroup + item % kItemGroup);
  }
  int32_t zeros() const { return static_cast<int32_t>(tables_.particles); }
  int32_t waste(size_t item) const { return zeros() + 1 + static_cast<int32_t>(item % kItemGroup); }

  template <int kCorners>
  auto Idle() const {
    return [this](size_t item) {
      std::array<int32_t, size_t{2} * kCorners> places;
      places.fill(waste(item));
      std::fill_n(places.begin(), kCorners, idle(item));
      return places;
    };
  }

  void FillLastGroup(std::vector<int32_t>& particles) const {
    while (particles.size() % kItemGroup != 0) particles.push_back(idle(particles.size()));
  }

  template <size_t kCorners>
  std::array<int32_t, 2 * kCorners> PlacesOf(size_t body,
                                             const std::array<int32_t, kCorners>& vertices) {
    std::array<int32_t, 2 * kCorners> places;
    for (size_t corner = 0; corner < kCorners; ++corner) {
      const int32_t particle = places[corner] = tables_.rows[body].first + vertices[corner];
      const bool direct = !to_slots_ && tables_.inverse_kg[particle] > 0;
      places[kCorners + corner] =
          direct ? particle : slots_[particle].emplace_back(tables_.points++);
    }
    return places;
  }

  void AddParticles() {
    std::vector<int32_t> group_bodies;
    std::vector<Quad> rests;
    for (const Body* body : bodies_) {
      const Model& model = body->model;
      const Structure& structure = body->structure;
      BodyRow& row = tables_.rows.emplace_back();
      row.first = static_cast<int>(rests.size());
      row.count = static_cast<int>(WholeGroups(std::ssize(model.vertices)));
      Vec3d centre_m;
      for (size_t index = 0; index < model.vertices.size(); ++index)
        centre_m += Cast<double>(model.vertices[index].rest_m *
                                 (structure.masses_kg[index] / structure.mass_kg));
      for (size_t index = 0; index < model.vertices.size(); ++index) {
        rests.push_back(
            {model.vertices[index].rest_m - Cast<float>(centre_m), structure.masses_kg[index]});
        tables_.inverse_kg.push_back(model.vertices[index].pin < 0 ? 1 / structure.masses_kg[index]
                                                                   : 0);
      }
      rests.resize(row.first + row.count);
      tables_.inverse_kg.resize(rests.size());
      group_bodies.resize(rests.size() / kItemGroup, static_cast<int32_t>(tables_.rows.size() - 1));
      if (!body->params.self_collision) continue;
      const auto side = std::bit_ceil(std::max(static_cast<unsigned>(std::cbrt(row.count)), 4U));
      row.thickness_m = structure.thickness_m;
      row.hash_side = static_cast<float>(side);
      row.first_bucket = static_cast<int32_t>(tables_.buckets);
      tables_.buckets += int64_t{side} * side * side;
      tables_.colliding = std::ssize(rests);
    }
    tables_.rows.emplace_back();
    group_bodies.push_back(static_cast<int32_t>(bodies_.size()));
    tables_.particles = std::ssize(rests) + kItemGroup;
    tables_.points = waste(kItemGroup - 1) + 1;
    rests.resize(tables_.particles);
    tables_.inverse_kg.resize(tables_.particles);
    slots_.resize(tables_.particles);
    tables_.items.resize(bodies_.size());
    tables_.rests.Assign(rests);
    tables_.group_bodies.Assign(group_bodies);
  }

  // `colour_of(body, index)` is for each of `count_of(body)` constraints. Those of one colour, of
  // all the bodies, make a run. With slots they all do.
  template <int kCorners, class Kind, class Count, class Colour, class Add>
  void AddByColour(TableBuffer<Kind>& table, const Count& count_of, const Colour& colour_of,
                   const Add& add) {
    std::vector<std::vector<std::pair<size_t, size_t>>> runs;
    for (size_t body = 0; body < bodies_.size(); ++body) {
      for (size_t index = 0; index < count_of(*bodies_[body]); ++index) {
        const size_t colour = to_slots_ ? 0 : colour_of(*bodies_[body], index);
        runs.resize(std::max(runs.size(), colour + 1));
        runs[colour].emplace_back(body, index);
      }
    }
    for (const auto& run : runs) {
      for (const auto& [body, index] : run) add(body, index);
      table.EndRun(Idle<kCorners>());
    }
    table.Upload();
  }

  void AddEdges(TableBuffer<Edges>& table, std::vector<Edge> Structure::* list) {
    AddByColour<2>(
        table, [&](const Body& body) { return (body.structure.*list).size(); },
        [&](const Body& body, size_t index) { return (body.structure.*list)[index].colour; },
        [&](size_t body, size_t index) {
          const std::vector<Edge>& edges = bodies_[body]->structure.*list;
          const Edge& edge = edges[index];
          const int64_t item =
              table.Add(PlacesOf<2>(body, {edge.a, edge.b}), {edge.rest_m, edge.compliance});
          if (list != &Structure::edges) return;
          tables_.items[body].edges.resize(edges.size());
          tables_.items[body].edges[index] = item;
        });
  }

  void AddTets(TableBuffer<Tets>& table, Elasticity elasticity) {
    const bool finite = elasticity == Elasticity::kFiniteElements;
    AddByColour<4>(
        table,
        [&](const Body& body) {
          return body.params.elasticity == elasticity ? body.structure.tet_colours.size() : 0;
        },
        [](const Body& body, size_t index) { return body.structure.tet_colours[index]; },
        [&](size_t body, size_t index) {
          const Model& model = bodies_[body]->model;
          const Params& params = bodies_[body]->params;
          const auto& [inverse, rotation] = model.tets[index];
          TableBuffer<Tets>::Numbers numbers{};
          for (int part = 0; part < 9; ++part)
            numbers[kInverse + part] = inverse[part / 3][part % 3];
          std::ranges::copy(std::array{rotation.w, rotation.v.x, rotation.v.y, rotation.v.z},
                            &numbers[kRotation]);
          numbers[kVolume] = model.MeasureOf(model.elements[index]);
          numbers[kShear] = params.youngs_pa / (2 + 2 * params.poisson);
          numbers[kLame] = finite ? 2 * numbers[kShear] * params.poisson / (1 - 2 * params.poisson)
                                  : kBulk * params.youngs_pa;
          numbers[kYield] = params.yield_pa;
          const int64_t item = table.Add(PlacesOf<4>(body, model.elements[index]), numbers);
          if (!finite) return;
          tables_.items[body].tets.resize(model.tets.size());
          tables_.items[body].tets[index] = item;
        });
  }

  // Springs take every particle, in order.
  void AddReceivers() {
    std::vector<int32_t> receivers;
    std::vector<std::vector<int32_t>> lists;
    for (int32_t particle = 0; particle < tables_.particles; ++particle) {
      if (slots_[particle].empty() && !scheme_.has_springs()) continue;
      if (!scheme_.has_springs())
        tables_.inverse_kg[particle] *= static_cast<float>(slots_[particle].size());
      receivers.push_back(particle);
      lists.push_back(std::move(slots_[particle]));
    }
    FillLastGroup(receivers);
    lists.resize(receivers.size());
    tables_.receivers.Assign(receivers);
    tables_.slots.Assign(lists, [&](size_t item) {
      return !scheme_.has_springs() && tables_.inverse_kg[receivers[item]] > 0 ? receivers[item]
                                                                               : zeros();
    });
  }

  void AddFaces() {
    std::vector<std::vector<int32_t>> lists(tables_.particles);
    for (size_t index = 0; index < bodies_.size(); ++index) {
      const Body& body = *bodies_[index];
      if (body.params.drag == 0) continue;
      const int corners = std::min(body.model.corners, 3), first = tables_.rows[index].first;
      const float drag = CornerDragOf(body.model, body.params);
      tables_.items[index].first_face = tables_.faces.count();
      for (const Element& face : body.structure.skin) {
        float least_kg = kNever;
        for (int corner = 0; corner < corners; ++corner) {
          lists[first + face[corner]].push_back(static_cast<int32_t>(tables_.faces.count()));
          least_kg = Min(least_kg, body.structure.masses_kg[face[corner]]);
        }
        tables_.faces.Add({first + face[0], first + face[1], first + face[corners - 1]},
                          {drag, corners == 2 ? 2 * body.params.radius_m : 0, least_kg / 8});
      }
      tables_.items[index].end_face = tables_.faces.count();
    }
    tables_.faces.EndRun(Idle<3>());
    tables_.faces.Upload();
    tables_.particle_faces.Assign(
        lists, [&](size_t) { return static_cast<int32_t>(tables_.faces.count()); });
  }

  void AddStrands() {
    std::vector<int32_t> roots;
    std::vector<std::vector<int32_t>> lists;
    for (size_t body = 0; body < bodies_.size() && scheme_.method == Method::kFollowTheLeader;
         ++body) {
      const Model& model = bodies_[body]->model;
      for (const Element& link : model.elements) {
        if (model.vertices[link[0]].pin >= 0) {
          roots.push_back(tables_.rows[body].first + link[0]);
          lists.emplace_back();
        }
        lists.back().push_back(tables_.rows[body].first + link[1]);
      }
    }
    FillLastGroup(roots);
    lists.resize(roots.size());
    tables_.roots.Assign(roots);
    tables_.strands.Assign(lists, [&](size_t item) { return idle(item); });
  }

  // It pulls at the frequency at which a bar of its length would ring.
  void AddMatches() {
    std::vector<int32_t> matched;
    std::vector<Quad> rotations;
    for (size_t index = 0; index < bodies_.size(); ++index) {
      const Body& body = *bodies_[index];
      if (body.model.corners != 4 || body.params.elasticity != Elasticity::kShapeMatching) continue;
      const float size_m = std::cbrt(body.structure.mass_kg / body.params.density);
      tables_.rows[index].match_radps = std::numbers::pi_v<float> *
                                        std::sqrt(body.params.youngs_pa / body.params.density) /
                                        size_m;
      tables_.items[index].match = std::ssize(rotations);
      matched.push_back(static_cast<int32_t>(index));
      rotations.insert(rotations.end(), kItemGroup, {body.model.rotation.v, body.model.rotation.w});
    }
    tables_.matched.Assign(matched);
    tables_.rotations.Assign(rotations);
  }

  const std::span<Body* const> bodies_;
  const Scheme scheme_;
  Tables& tables_;
  const bool to_slots_;
  std::vector<std::vector<int32_t>> slots_;  // Of each particle.
};

}  // namespace

Tables::Tables(Device& device, std::span<Body* const> bodies, const Scheme& scheme)
    : edges(device),
      tethers(device),
      tets(device),
      volumes(device),
      faces(device),
      group_bodies(device),
      receivers(device),
      roots(device),
      matched(device),
      slots(device),
      particle_faces(device),
      strands(device),
      rests(device),
      rotations(device) {
  Builder(bodies, scheme, *this).Build();
}

}  // namespace leeward::deform
