#include "server/layers/volumes/export.h"

#include <bit>
#include <cstring>
#include <fstream>

#include "kernels/status.h"
#include "kernels/volume/mesh.h"

namespace leeward {
namespace {

// Both formats are written big-endian, which is the only order that legacy VTK has.
template <class T>
void Put(std::string& bytes, T value) {
  const auto bits = std::bit_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(value);
  for (int shift = 8 * sizeof(T) - 8; shift >= 0; shift -= 8)
    bytes += static_cast<char>(bits >> shift);
}

template <class T>
void Put(std::string& bytes, const Vec3<T>& v) {
  for (const T value : {v.x, v.y, v.z}) Put(bytes, value);
}

std::string VtkOf(const VolumeFields& fields) {
  const VolumeBox& box = fields.box;
  const Vec3d first_m = box.CentreOf({});
  std::string bytes = absl::StrFormat(
      "# vtk DataFile Version 3.0\nLeeward volume\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS "
      "%d %d %d\n"
      "ORIGIN %.12g %.12g %.12g\nSPACING %.12g %.12g %.12g\nPOINT_DATA %d\n",
      box.cells.x, box.cells.y, box.cells.z, first_m.x, first_m.y, first_m.z, box.cell_m,
      box.cell_m, box.cell_m, box.count());
  const auto add = [&](const char* name, const std::vector<float>& values, float offset = 0) {
    if (values.empty()) return;
    absl::StrAppendFormat(&bytes, "SCALARS %s float 1\nLOOKUP_TABLE default\n", name);
    for (const float value : values) Put(bytes, value + offset);
    bytes += '\n';
  };
  add(fields.kind == VolumeKind::kGas ? "smoke" : "fill", fields.amount);
  add("temperature_k", fields.heat_k, kAirK);
  add("fuel", fields.fuel);
  add("pressure_pa", fields.pressure_pa);
  bytes += "VECTORS velocity_mps float\n";
  for (const Vec3f& velocity : fields.velocity_mps) Put(bytes, velocity);
  return bytes + '\n';
}

// Each vertex has a position, and a vector whose properties start with that letter.
std::string PlyHeader(size_t vertices, char letter, size_t faces) {
  std::string text =
      absl::StrFormat("ply\nformat binary_big_endian 1.0\nelement vertex %d\n", vertices);
  for (const char axis : {'x', 'y', 'z'})
    absl::StrAppendFormat(&text, "property double %c\n", axis);
  for (const char axis : {'x', 'y', 'z'})
    absl::StrAppendFormat(&text, "property float %c%c\n", letter, axis);
  return text +
         absl::StrFormat("element face %d\nproperty list uchar uint vertex_indices\nend_header\n",
                         faces);
}

std::string SurfaceOf(const VolumeFields& fields) {
  const LiquidMesh mesh = MakeLiquidMesh(fields.box, fields.amount);
  std::string bytes = PlyHeader(mesh.vertices_m.size(), 'n', mesh.triangles.size());
  for (size_t i = 0; i < mesh.vertices_m.size(); ++i) {
    Put(bytes, fields.box.origin_m + Cast<double>(mesh.vertices_m[i]));
    Put(bytes, mesh.normals[i]);
  }
  for (const auto& triangle : mesh.triangles) {
    bytes += '\3';
    for (const uint32_t corner : triangle) Put(bytes, corner);
  }
  return bytes;
}

std::string ParticlesOf(const VolumeFields& fields) {
  std::string bytes = PlyHeader(fields.particles.size(), 'v', 0);
  for (const Drop& particle : fields.particles) {
    Put(bytes, particle.position_m);
    Put(bytes, particle.velocity_mps);
  }
  return bytes;
}

absl::Status Write(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (file << bytes << std::flush) return absl::OkStatus();
  return Invalid("%s cannot be written: %s", path.string(), std::strerror(errno));
}

}  // namespace

absl::Status ExportVolume(const VolumeFields& fields, const std::filesystem::path& folder,
                          const std::string& name, int frame) {
  LW_RETURN_IF_ERROR(Write(folder / absl::StrFormat("%s_%04d.vtk", name, frame), VtkOf(fields)));
  if (fields.kind == VolumeKind::kGas) return absl::OkStatus();
  LW_RETURN_IF_ERROR(
      Write(folder / absl::StrFormat("%s_surface_%04d.ply", name, frame), SurfaceOf(fields)));
  return Write(folder / absl::StrFormat("%s_particles_%04d.ply", name, frame), ParticlesOf(fields));
}

}  // namespace leeward
