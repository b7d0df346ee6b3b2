#include "server/layers/volumes/export.h"

#include "kernels/status.h"
#include "kernels/volume/mesh.h"
#include "server/layers/common/vtk_file.h"

namespace leeward {
namespace {

std::string VtkOf(const VolumeFields& fields) {
  const VolumeBox& box = fields.box;
  VtkFile file("Leeward volume", box.cells, box.CentreOf({}), box.cell_m);
  file.AddScalars(fields.kind == VolumeKind::kGas ? "smoke" : "fill", fields.amount);
  file.AddScalars("temperature_k", fields.heat_k, kAirK);
  file.AddScalars("fuel", fields.fuel);
  file.AddScalars("pressure_pa", fields.pressure_pa);
  file.AddVectors("velocity_mps", fields.velocity_mps);
  return file.bytes();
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
    PutBigEndian(bytes, fields.box.origin_m + Cast<double>(mesh.vertices_m[i]));
    PutBigEndian(bytes, mesh.normals[i]);
  }
  for (const auto& triangle : mesh.triangles) {
    bytes += '\3';
    for (const uint32_t corner : triangle) PutBigEndian(bytes, corner);
  }
  return bytes;
}

std::string ParticlesOf(const VolumeFields& fields) {
  std::string bytes = PlyHeader(fields.particles.size(), 'v', 0);
  for (const Drop& particle : fields.particles) {
    PutBigEndian(bytes, particle.position_m);
    PutBigEndian(bytes, particle.velocity_mps);
  }
  return bytes;
}

}  // namespace

absl::Status ExportVolume(const VolumeFields& fields, const std::filesystem::path& folder,
                          const std::string& name, int frame) {
  LW_RETURN_IF_ERROR(
      WriteExport(folder / absl::StrFormat("%s_%04d.vtk", name, frame), VtkOf(fields)));
  if (fields.kind == VolumeKind::kGas) return absl::OkStatus();
  LW_RETURN_IF_ERROR(
      WriteExport(folder / absl::StrFormat("%s_surface_%04d.ply", name, frame), SurfaceOf(fields)));
  return WriteExport(folder / absl::StrFormat("%s_particles_%04d.ply", name, frame),
                     ParticlesOf(fields));
}

}  // namespace leeward
