// A batch's traffic between its bodies' models and its device.
#include "kernels/deform/air.h"
#include "kernels/deform/batch.h"
#include "kernels/deform/particle_kernels.h"
#include "kernels/deform/tear.h"

namespace leeward::deform {
namespace {

constexpr float kFastestMps = 300;
// In a substep, of a body that collides with itself, in its thicknesses.
constexpr double kLongestMove = 0.25;
constexpr double kFarthestFromOriginM = 8, kFarthestM = 1e9;
constexpr size_t kMostTearsAStep = 16;

// Moves by whole metres, which floats take exactly.
void FollowWithOrigin(Model& model) {
  const Bounds bounds = model.bounds();
  const Vec3d off_m = bounds.Centre() - model.origin_m;
  if (Length(off_m) < kFarthestFromOriginM) return;
  const Vec3d shift_m{std::round(off_m.x), std::round(off_m.y), std::round(off_m.z)};
  model.origin_m += shift_m;
  for (Vertex& vertex : model.vertices) vertex.position_m -= Cast<float>(shift_m);
}

// A pin that has jumped takes its body along, or it would be torn from it or flung after it.
void FollowJump(Model& model, const std::vector<Pose>& poses, double dt_s) {
  Vec3d sum_m;
  double pinned = 0;
  for (const Vertex& vertex : model.vertices) {
    if (vertex.pin < 0) continue;
    sum_m += poses[vertex.pin].ToWorld(Cast<double>(vertex.hold_m)) - model.origin_m -
             Cast<double>(vertex.position_m);
    ++pinned;
  }
  if (Length(sum_m) > pinned * kFastestMps * dt_s) model.origin_m += sum_m / pinned;
}

CellEmitter ScalpOf(const Body& body, double time_s, double dt_s) {
  const Motion& head = body.model.pins[0];
  const Vec3d until_m = head.At(time_s + dt_s).position_m, from_m = head.At(time_s).position_m;
  return {.centre = Cast<float>(from_m - body.model.origin_m),
          .shape = Shape::Sphere(body.params.scalp_m),
          .velocity = Cast<float>((until_m - from_m) / dt_s)};
}

struct Overload {
  double excess;
  int a, b;
};

// A tetrahedron parts across its most stretched edge.
Overload OverloadOf(const Model& model, const Element& tet, double excess) {
  Overload overload{excess, tet[0], tet[1]};
  float most = 0;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < i; ++j) {
      const Vertex &a = model.vertices[tet[i]], &b = model.vertices[tet[j]];
      const float stretch = Length(a.position_m - b.position_m) / Length(a.rest_m - b.rest_m);
      if (stretch > most) overload = {excess, tet[i], tet[j]};
      most = Max(most, stretch);
    }
  }
  return overload;
}

// The worst go first, and relieve those near them, which wait for the next step.
int TearWorst(std::vector<Overload> overloads, Body& body) {
  std::ranges::stable_sort(overloads, std::greater(), &Overload::excess);
  Model& model = body.model;
  std::vector<Vec3f> torn_m;
  for (size_t tried = 0; tried < std::min(overloads.size(), 8 * kMostTearsAStep); ++tried) {
    const auto [excess, a, b] = overloads[tried];
    const Vec3f at_m = model.vertices[a].rest_m;
    const float relieved_m =
        (model.corners == 2 ? kNever : 2.5f) * Length(model.vertices[b].rest_m - at_m);
    if (torn_m.size() == kMostTearsAStep || model.vertices.size() >= body.most_vertices) break;
    if (std::ranges::any_of(
            torn_m, [&](const Vec3f& other_m) { return Length(other_m - at_m) < relieved_m; }))
      continue;
    if (Tear(a, b, model)) torn_m.push_back(at_m);
  }
  if (!torn_m.empty()) body.structure = Structure(model, body.params);
  body.tears += torn_m.size();
  return static_cast<int>(torn_m.size());
}

}  // namespace

void Batch::Upload(double time_s, double dt_s, double substep_s, const Environment& environment) {
  std::vector<CellEmitter>& shapes = host_shapes_;
  shapes.clear();
  std::vector<Grab> grabs;
  std::vector<Quad> liquid_loads;
  Obstacles obstacles;
  int walls = 0;
  for (size_t index = 0; index < bodies_.size(); ++index) {
    Body& body = *bodies_[index];
    BodyRow& row = tables_.rows[index];
    UploadVertices(index, time_s + dt_s, dt_s);
    FindLift(body, dt_s, substep_s, std::span(host_bases_).subspan(row.first));
    AddLiquidLoads(index, liquid_loads);
    const Vec3d& origin_m = body.model.origin_m;
    const Vec3d size_m = body.wind_box.high - body.wind_box.low;
    row.gravity_mps2 = {0, 0, -body.params.gravity_mps2};
    row.damping_per_s = body.params.damping_per_s;
    row.fastest_mps = row.thickness_m > 0
                          ? static_cast<float>(kLongestMove * row.thickness_m / substep_s)
                          : kFastestMps;
    row.friction = body.params.friction;
    row.margin_m = body.params.margin_m;
    row.low_m = Cast<float>(body.wind_box.low - origin_m);
    for (int axis = 0; axis < 3; ++axis)
      row.per_size[axis] = static_cast<float>(1 / std::max(size_m[axis], 1e-3));
    for (int corner = 0; corner < 8; ++corner) row.winds_mps[corner] = body.WindAt(corner);
    body.blast_s = Max(body.blast_s - static_cast<float>(dt_s), 0.0f);
    if (body.blast_s == 0) body.blast_mps = {};
    row.first_grab = static_cast<int>(grabs.size());
    row.grabs = static_cast<int>(body.hands.size());
    for (const Hand& hand : body.hands)
      grabs.push_back({static_cast<int32_t>(row.first + hand.vertex),
                       static_cast<float>(hand.force_n), Cast<float>(hand.at_m - origin_m),
                       Cast<float>(hand.velocity_mps)});

    environment.FindObstacles(body, time_s, dt_s, obstacles);
    if (body.params.scalp_m > 0) obstacles.shapes.push_back(ScalpOf(body, time_s, dt_s));
    const size_t vertices = body.model.vertices.size();
    row.first_shape = static_cast<int>(shapes.size());
    row.shapes = static_cast<int>(obstacles.shapes.size());
    row.colliders = obstacles.colliders;
    row.walls = static_cast<int>(obstacles.walls.size() / vertices);
    shapes.insert(shapes.end(), obstacles.shapes.begin(), obstacles.shapes.end());
    walls = std::max(walls, row.walls);
    host_walls_.resize(std::max<size_t>(host_walls_.size(), walls * tables_.particles), kNoWall);
    for (int wall = 0; wall < row.walls; ++wall)
      std::copy_n(&obstacles.walls[wall * vertices], vertices,
                  &host_walls_[wall * tables_.particles + row.first]);
  }
  bases_.Write(0, host_bases_);
  points_.Write(0, host_points_);
  velocities_.Write(0, host_velocities_);
  loads_.Zero();
  walls_.Write(0, std::span(host_walls_).first(walls * tables_.particles));
  rows_.Assign(tables_.rows);
  shapes_.Assign(shapes);
  grabs_.Assign(grabs);
  liquid_loads_.Assign(liquid_loads);
  const bool touches =
      std::ranges::any_of(tables_.rows, [](const BodyRow& row) { return row.colliders > 0; });
  host_touched_.resize(touches ? touched_.size() : 0);
  host_touches_.resize(host_touched_.size());
  if (!touches) return;
  touched_.Zero();
  touches_.Zero();
}

// A pinned vertex gets the velocity that takes it to where its pin will hold it.
void Batch::UploadVertices(size_t body, double until_s, double dt_s) {
  Model& model = bodies_[body]->model;
  const Structure& structure = bodies_[body]->structure;
  BodyRow& row = tables_.rows[body];
  std::vector<Pose> poses(model.pins.size());
  std::ranges::transform(model.pins, poses.begin(),
                         [&](const Motion& pin) { return pin.At(until_s); });
  FollowJump(model, poses, dt_s);
  FollowWithOrigin(model);
  Vec3f momentum, pinned_mps;
  float pinned = 0;
  for (size_t index = 0; index < model.vertices.size(); ++index) {
    Vertex& vertex = model.vertices[index];
    if (vertex.pin >= 0) {
      const Vec3f gap_m =
          Cast<float>(poses[vertex.pin].ToWorld(Cast<double>(vertex.hold_m)) - model.origin_m) -
          vertex.position_m;
      vertex.velocity_mps = gap_m / Max(static_cast<float>(dt_s), Length(gap_m) / kFastestMps);
      pinned_mps += vertex.velocity_mps;
      ++pinned;
    }
    momentum += vertex.velocity_mps * structure.masses_kg[index];
    host_bases_[row.first + index] = {vertex.position_m};
    host_points_[row.first + index] = {{}, tables_.inverse_kg[row.first + index]};
    host_velocities_[row.first + index] = {vertex.velocity_mps, structure.masses_kg[index]};
  }
  row.frame_mps = pinned > 0 ? pinned_mps / pinned : momentum / structure.mass_kg;
}

// The added mass has no weight, since that is in the force. Half of it is spread over the body: a
// substep leaves an edge softer by dt² over its mass, so light ones could not hold the heavy part.
void Batch::AddLiquidLoads(size_t body, std::vector<Quad>& forces) {
  const std::vector<LiquidLoad>& liquid_loads = bodies_[body]->liquid_loads;
  if (liquid_loads.empty()) return;
  const Structure& structure = bodies_[body]->structure;
  float all_kg = 0;
  for (const LiquidLoad& liquid_load : liquid_loads) all_kg += liquid_load.added_kg;
  forces.resize(tables_.particles);
  for (size_t index = 0; index < structure.masses_kg.size(); ++index) {
    const LiquidLoad liquid_load = index < liquid_loads.size() ? liquid_loads[index] : LiquidLoad();
    const size_t particle = tables_.rows[body].first + index;
    const float own_kg = structure.masses_kg[index];
    const float added_kg = (liquid_load.added_kg + all_kg * own_kg / structure.mass_kg) / 2;
    host_velocities_[particle].w += added_kg;
    host_points_[particle].w *= own_kg / (own_kg + added_kg);
    forces[particle].v =
        liquid_load.force_n + Vec3f{0, 0, added_kg * bodies_[body]->params.gravity_mps2};
  }
}

void Batch::Fetch() {
  points_.Fetch(0, host_points_);
  velocities_.Fetch(0, host_velocities_);
  loads_.Fetch(0, host_loads_);
  host_forces_.resize(tables_.faces.count());
  forces_.Fetch(0, host_forces_);
  touched_.Fetch(0, host_touched_);
  touches_.Fetch(0, host_touches_);
  tables_.tets.Fetch();
  host_rotations_.resize(tables_.rotations.size());
  tables_.rotations.Fetch(0, host_rotations_);
  if (std::ranges::any_of(bodies_, [](const Body* body) { return body->params.tear_n < kNever; }))
    tables_.edges.Fetch();
  device_.Wait();
}

// A body that is not finite keeps its last state, and is marked.
void Batch::Download(double time_s, double substep_s) {
  for (size_t index = 0; index < bodies_.size(); ++index) {
    Body& body = *bodies_[index];
    Model& model = body.model;
    const int first = tables_.rows[index].first;
    float sum = 0;
    for (size_t vertex = first; vertex < first + model.vertices.size(); ++vertex)
      sum += Dot(host_points_[vertex].v, host_points_[vertex].v) +
             Dot(host_velocities_[vertex].v, host_velocities_[vertex].v);
    body.sound = body.sound && sum < kFarthestM * kFarthestM && Length(model.origin_m) < kFarthestM;
    std::vector<Vec3d> middles_m(model.pins.size());
    std::ranges::transform(model.pins, middles_m.begin(), [&](const Motion& pin) {
      return pin.At(time_s).position_m - model.origin_m;
    });
    for (size_t number = 0; body.sound && number < model.vertices.size(); ++number) {
      Vertex& vertex = model.vertices[number];
      vertex.position_m += host_points_[first + number].v;
      vertex.velocity_mps = host_velocities_[first + number].v;
      if (vertex.pin < 0) continue;
      const Vec3d impulse_ns = Cast<double>(host_loads_[first + number].v) / substep_s;
      body.impulses[vertex.pin].linear_ns += impulse_ns;
      body.impulses[vertex.pin].angular_nms +=
          Cross(Cast<double>(vertex.position_m) - middles_m[vertex.pin], impulse_ns);
    }
  }
}

// That of the last substep. Each of a triangle's corners had what was written.
void Batch::DownloadAirForces() {
  for (size_t index = 0; index < bodies_.size(); ++index) {
    Body& body = *bodies_[index];
    const Tables::Items& items = tables_.items[index];
    Vec3f sum_n;
    for (int64_t face = items.first_face; face < items.end_face; ++face)
      sum_n += host_forces_[face].v;
    body.air_force_n = body.sound && body.model.corners == 3 ? Cast<double>(sum_n) * 3.0 : Vec3d{};
  }
}

// The levers are those of the step's end.
void Batch::DownloadTouches(double dt_s) {
  for (size_t index = 0; index < bodies_.size(); ++index) {
    Body& body = *bodies_[index];
    const BodyRow& row = tables_.rows[index];
    std::vector<ColliderLoad>& loads = body.collider_loads;
    loads.assign(body.sound ? row.colliders : 0, {});
    for (size_t vertex = 0; !loads.empty() && vertex < body.model.vertices.size(); ++vertex) {
      for (size_t slot = row.first + vertex;
           slot < host_touched_.size() && host_touched_[slot] != 0; slot += tables_.particles) {
        const CellEmitter& shape = host_shapes_[host_touched_[slot] - 1];
        const Vec3d force_n = Cast<double>(host_touches_[slot].v) / dt_s;
        const Vec3f lever_m = body.model.vertices[vertex].position_m - shape.centre -
                              shape.velocity * static_cast<float>(dt_s);
        ColliderLoad& load = loads[host_touched_[slot] - 1 - row.first_shape];
        load = {shape.id, load.force_n + force_n,
                load.torque_nm + Cross(Cast<double>(lever_m), force_n)};
      }
    }
    std::erase_if(loads, [](const ColliderLoad& load) {
      return load.force_n == Vec3d{} && load.torque_nm == Vec3d{};
    });
  }
}

void Batch::DownloadElements() {
  const TableBuffer<Tets>& tets = tables_.tets;
  for (size_t index = 0; index < bodies_.size(); ++index) {
    if (!bodies_[index]->sound) continue;
    Model& model = bodies_[index]->model;
    const Tables::Items& items = tables_.items[index];
    for (size_t tet = 0; tet < items.tets.size(); ++tet) {
      const auto vector = [&, item = items.tets[tet]](int row) {
        return Vec3f{tets.At(item, row), tets.At(item, row + 1), tets.At(item, row + 2)};
      };
      model.tets[tet] = {{vector(kInverse), vector(kInverse + 3), vector(kInverse + 6)},
                         {tets.At(items.tets[tet], kRotation), vector(kRotation + 1)}};
    }
    if (items.match < 0) continue;
    const Quad& rotation = host_rotations_[items.match];
    model.rotation = {rotation.w, rotation.v};
  }
}

// By the mean force or stress of the step, since one substep's is noisy.
bool Batch::TearOverloaded(int substeps, double substep_s, Counts& counts) {
  const int64_t before = counts.tears;
  for (size_t index = 0; index < bodies_.size(); ++index) {
    Body& body = *bodies_[index];
    const Tables::Items& items = tables_.items[index];
    std::vector<Overload> overloads;
    for (size_t edge = 0; body.params.tear_n < kNever && edge < items.edges.size(); ++edge) {
      const Edge& own = body.structure.edges[edge];
      const double excess = tables_.edges.At(items.edges[edge], kEdgeStrain) /
                            (substeps * substep_s * substep_s * body.params.tear_n);
      if (excess > 1 && own.can_tear) overloads.push_back({excess, own.a, own.b});
    }
    for (size_t tet = 0; body.params.strength_pa < kNever && tet < items.tets.size(); ++tet) {
      const double excess =
          tables_.tets.At(items.tets[tet], kTetStrain) / (1.0 * substeps * body.params.strength_pa);
      if (excess > 1) overloads.push_back(OverloadOf(body.model, body.model.elements[tet], excess));
    }
    if (body.sound) counts.tears += TearWorst(std::move(overloads), body);
  }
  return counts.tears > before;
}

}  // namespace leeward::deform
