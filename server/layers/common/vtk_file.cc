#include "server/layers/common/vtk_file.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "kernels/status.h"

namespace leeward {

VtkFile::VtkFile(const std::string& title, const Vec3i& points, const Vec3d& first_m,
                 double spacing_m)
    : bytes_(absl::StrFormat(
          "# vtk DataFile Version 3.0\n%s\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS %d %d %d\n"
          "ORIGIN %.12g %.12g %.12g\nSPACING %.12g %.12g %.12g\nPOINT_DATA %d\n",
          title, points.x, points.y, points.z, first_m.x, first_m.y, first_m.z, spacing_m,
          spacing_m, spacing_m, int64_t{points.x} * points.y * points.z)) {}

void VtkFile::AddScalars(const char* name, std::span<const float> values, float offset) {
  if (values.empty()) return;
  absl::StrAppendFormat(&bytes_, "SCALARS %s float 1\nLOOKUP_TABLE default\n", name);
  for (const float value : values) PutBigEndian(bytes_, value + offset);
  bytes_ += '\n';
}

void VtkFile::AddVectors(const char* name, std::span<const Vec3f> values) {
  absl::StrAppendFormat(&bytes_, "VECTORS %s float\n", name);
  for (const Vec3f& value : values) PutBigEndian(bytes_, value);
  bytes_ += '\n';
}

absl::Status WriteExport(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (file << bytes << std::flush) return absl::OkStatus();
  return Invalid("%s cannot be written: %s", path.string(), std::strerror(errno));
}

}  // namespace leeward
