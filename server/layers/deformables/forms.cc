// The four kinds of deformable.
#include "kernels/deform/shapes.h"
#include "kernels/mesh/weld.h"
#include "server/assets/placed_mesh.h"
#include "server/layers/common/messages.h"
#include "server/layers/deformables/settings.h"

namespace leeward {
namespace {

constexpr double kLeastM = 1e-3, kLargestM = 1000, kLeastLinkM = 1e-3, kSoftestMPerN = 1e6;
// What springs take for a compliance that is left at 0.
constexpr float kSpringMPerN = 1e-3f;

absl::Status CheckCount(int64_t vertices, const FormLimits& limits) {
  if (vertices <= limits.vertices) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("it would have %d vertices, and there is room for %d; make it coarser, or "
                      "raise deformable_limits.max_vertices",
                      vertices, limits.vertices));
}

absl::StatusOr<Triangles> ReadMesh(const v1::MeshFile& given, const FormLimits& limits) {
  if (limits.mesh_bytes == 0)
    return Invalid("mesh names a file, which a command may not; put it in the world's description");
  LW_ASSIGN_OR_RETURN(Triangles mesh,
                      ReadScaledMesh(given.file(), {given.scale().begin(), given.scale().end()},
                                     given.up(), limits.mesh_bytes));
  const Bounds bounds = BoundsOf(mesh.vertices).With({});
  LW_RETURN_IF_ERROR(InRange("the size of mesh, from its origin,", Length(bounds.high - bounds.low),
                             kLeastM, kLargestM)
                         .status());
  return mesh;
}

absl::StatusOr<MadeBody> ReadCloth(const v1::Cloth& given, bool springs, const FormLimits& limits) {
  MadeBody made{
      {}, {.density = 0.2f, .stretch = springs ? kSpringMPerN : 0, .shear = 1e-3f, .bend = 1}};
  deform::Params& params = made.params;
  LW_RETURN_IF_ERROR(ReadOptional("density_kgm2", given.has_density_kgm2(), given.density_kgm2(),
                                  1e-3, 1e4, params.density));
  LW_RETURN_IF_ERROR(ReadOptional("stretch_m_per_n", given.has_stretch_m_per_n(),
                                  given.stretch_m_per_n(), 0, kSoftestMPerN, params.stretch));
  LW_RETURN_IF_ERROR(ReadOptional("shear_m_per_n", given.has_shear_m_per_n(), given.shear_m_per_n(),
                                  0, kSoftestMPerN, params.shear));
  LW_RETURN_IF_ERROR(ReadOptional("bend_m_per_n", given.has_bend_m_per_n(), given.bend_m_per_n(), 0,
                                  kSoftestMPerN, params.bend));
  if (given.has_mesh()) {
    LW_ASSIGN_OR_RETURN(const Triangles mesh, ReadMesh(given.mesh(), limits));
    int left_out = 0;
    LW_ASSIGN_OR_RETURN(made.model, deform::ClothMesh(mesh, left_out));
    if (left_out > 0)
      made.notices.push_back(absl::StrFormat(
          "%d triangles that have no area, repeat another or are its back side are left out",
          left_out));
    LW_RETURN_IF_ERROR(CheckCount(std::ssize(made.model.vertices), limits));
    return made;
  }
  if (!given.has_grid()) return Invalid("grid and mesh are both unset; give one");
  const v1::Cloth::Grid& grid = given.grid();
  int64_t columns = 16, rows = 16;
  LW_RETURN_IF_ERROR(
      ReadOptional("grid.columns", grid.has_columns(), grid.columns(), 2, 1e4, columns));
  LW_RETURN_IF_ERROR(ReadOptional("grid.rows", grid.has_rows(), grid.rows(), 2, 1e4, rows));
  LW_RETURN_IF_ERROR(InRange("grid.width_m", grid.width_m(),
                             kLeastLinkM * static_cast<double>(columns - 1), kLargestM)
                         .status());
  LW_RETURN_IF_ERROR(InRange("grid.height_m", grid.height_m(),
                             kLeastLinkM * static_cast<double>(rows - 1), kLargestM)
                         .status());
  LW_RETURN_IF_ERROR(CheckCount(columns * rows, limits));
  made.model = deform::ClothGrid(grid.width_m(), grid.height_m(), static_cast<int>(columns),
                                 static_cast<int>(rows));
  return made;
}

// What ropes and hair both have.
template <class Chain>
absl::Status ReadChain(const Chain& given, int& links, double& length_m, deform::Params& params) {
  LW_RETURN_IF_ERROR(ReadOptional("links", given.has_links(), given.links(), 1, 1e4, links));
  LW_ASSIGN_OR_RETURN(length_m,
                      InRange("length_m", given.has_length_m() ? given.length_m() : length_m,
                              kLeastLinkM * links, kLargestM));
  LW_RETURN_IF_ERROR(ReadOptional("density_kgm", given.has_density_kgm(), given.density_kgm(), 1e-5,
                                  1e4, params.density));
  LW_RETURN_IF_ERROR(
      ReadOptional("radius_m", given.has_radius_m(), given.radius_m(), 1e-5, 10, params.radius_m));
  return ReadOptional("bend_m_per_n", given.has_bend_m_per_n(), given.bend_m_per_n(), 0,
                      kSoftestMPerN, params.bend);
}

absl::StatusOr<MadeBody> ReadRope(const v1::Rope& given, bool springs, const Vec3d& down,
                                  const FormLimits& limits) {
  MadeBody made{{}, {.density = 0.3f, .radius_m = 0.01f}};
  LW_ASSIGN_OR_RETURN(const Vec3d end_m, Finite("end_m", given.end_m()));
  if (!given.has_end_m() || (end_m == Vec3d{} && !given.has_length_m()))
    return Invalid("end_m is unset or zero; say where it ends, from its position");
  int links = 20;
  double length_m = Length(end_m);
  LW_RETURN_IF_ERROR(ReadChain(given, links, length_m, made.params));
  if (length_m < Length(end_m) / 2)
    return Invalid("length_m is %g, under half of the %g m to end_m; lengthen it", length_m,
                   Length(end_m));
  LW_ASSIGN_OR_RETURN(const double stretch,
                      InRange("stretch_m_per_n", given.stretch_m_per_n(), 0, kSoftestMPerN));
  LW_ASSIGN_OR_RETURN(made.params.end_kg, InRange("end_kg", given.end_kg(), 0, 1e6));
  LW_RETURN_IF_ERROR(CheckCount(links + 1, limits));
  made.params.stretch =
      static_cast<float>((springs && stretch == 0 ? kSpringMPerN : stretch) / length_m);
  made.params.end_vertex = links;
  made.model = deform::Rope(end_m, length_m, links, down);
  return made;
}

absl::StatusOr<MadeBody> ReadHair(const v1::Hair& given, bool springs, const FormLimits& limits) {
  MadeBody made{{}, {.density = 0.005f, .stretch = springs ? 1.0f : 0, .radius_m = 0.002f}};
  int strands = 64, links = 8;
  double scalp_m = 0.1, length_m = 0.3;
  LW_RETURN_IF_ERROR(
      ReadOptional("strands", given.has_strands(), given.strands(), 1, 1e5, strands));
  LW_RETURN_IF_ERROR(ReadOptional("scalp_radius_m", given.has_scalp_radius_m(),
                                  given.scalp_radius_m(), 0, 100, scalp_m));
  LW_RETURN_IF_ERROR(ReadChain(given, links, length_m, made.params));
  LW_RETURN_IF_ERROR(CheckCount(int64_t{strands} * (links + 1), limits));
  made.params.scalp_m = static_cast<float>(scalp_m);
  made.model = deform::Hair(strands, scalp_m, length_m, links);
  return made;
}

absl::Status ReadSolidMaterial(const v1::SoftBody& given, deform::Params& params) {
  LW_RETURN_IF_ERROR(InRange("model", given.model(), 0, v1::SoftBody::Model_MAX).status());
  params.elasticity = static_cast<deform::Elasticity>(std::max<int>(given.model(), 1));
  if (params.elasticity != deform::Elasticity::kFiniteElements &&
      (given.has_poissons_ratio() || given.has_yield_pa() || given.has_strength_pa()))
    return Invalid(
        "poissons_ratio, yield_pa and strength_pa are for finite elements; leave them out, or the "
        "model");
  LW_RETURN_IF_ERROR(ReadOptional("density_kgm3", given.has_density_kgm3(), given.density_kgm3(),
                                  0.1, 1e5, params.density));
  LW_RETURN_IF_ERROR(ReadOptional("youngs_modulus_pa", given.has_youngs_modulus_pa(),
                                  given.youngs_modulus_pa(), 1, 1e12, params.youngs_pa));
  LW_RETURN_IF_ERROR(ReadOptional("poissons_ratio", given.has_poissons_ratio(),
                                  given.poissons_ratio(), 0, 0.49, params.poisson));
  LW_RETURN_IF_ERROR(
      ReadOptional("yield_pa", given.has_yield_pa(), given.yield_pa(), 1, 1e12, params.yield_pa));
  return ReadOptional("strength_pa", given.has_strength_pa(), given.strength_pa(), 1, 1e12,
                      params.strength_pa);
}

absl::StatusOr<MadeBody> ReadSoft(const v1::SoftBody& given, const FormLimits& limits) {
  MadeBody made{{}, {.density = 1000, .damping_per_s = 2}};
  LW_RETURN_IF_ERROR(ReadSolidMaterial(given, made.params));
  if (given.form_case() == v1::SoftBody::FORM_NOT_SET)
    return Invalid("box, sphere and mesh are all unset; give one");
  std::optional<TriangleMesh> mesh;
  if (given.has_mesh()) {
    LW_ASSIGN_OR_RETURN(Triangles triangles, ReadMesh(given.mesh(), limits));
    mesh.emplace(std::move(triangles));
  }
  const double radius_m = given.sphere().radius_m();
  const Vec3d size_m = mesh              ? mesh->bounds().HalfSize() * 2.0
                       : given.has_box() ? VectorOf(given.box().size_m())
                                         : Vec3d{2, 2, 2} * radius_m;
  if (mesh && std::min({size_m.x, size_m.y, size_m.z}) < kLeastM)
    return Invalid("its mesh is flat, and so has no inside; make it cloth");
  for (int axis = 0; axis < 3; ++axis)
    LW_RETURN_IF_ERROR(InRange("a side of its form", size_m[axis], kLeastM, kLargestM).status());
  const double longest_m = std::max({size_m.x, size_m.y, size_m.z});
  double cell_m = longest_m / 6;
  LW_RETURN_IF_ERROR(
      ReadOptional("cell_m", given.has_cell_m(), given.cell_m(), kLeastM, longest_m, cell_m));
  LW_ASSIGN_OR_RETURN(made.model, mesh ? deform::SoftMesh(*mesh, cell_m, limits.vertices)
                                  : given.has_box()
                                      ? deform::SoftBox(size_m, cell_m, limits.vertices)
                                      : deform::SoftSphere(radius_m, cell_m, limits.vertices));
  return made;
}

}  // namespace

absl::StatusOr<MadeBody> ReadForm(const v1::Deformable& given, const Vec3d& down,
                                  const FormLimits& limits) {
  const auto within = [](const char* key,
                         absl::StatusOr<MadeBody> made) -> absl::StatusOr<MadeBody> {
    LW_RETURN_IF_ERROR(Within(key, made.status()));
    return made;
  };
  const bool springs = given.solver().method() >= v1::DeformSolver::METHOD_EXPLICIT;
  if (given.has_cloth()) return within("cloth: ", ReadCloth(given.cloth(), springs, limits));
  if (given.has_rope()) return within("rope: ", ReadRope(given.rope(), springs, down, limits));
  if (given.has_hair()) return within("hair: ", ReadHair(given.hair(), springs, limits));
  if (given.has_soft()) return within("soft: ", ReadSoft(given.soft(), limits));
  return Invalid("cloth, rope, hair and soft are all unset; give one");
}

}  // namespace leeward
