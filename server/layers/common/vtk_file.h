// Regular grids as legacy VTK files, for ParaView.
#pragma once

#include <bit>
#include <filesystem>
#include <span>
#include <string>

#include <absl/status/status.h>

#include "kernels/math/vector.h"

namespace leeward {

// That is the only order that legacy VTK has.
template <class T>
void PutBigEndian(std::string& bytes, T value) {
  const auto bits = std::bit_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(value);
  for (int shift = 8 * sizeof(T) - 8; shift >= 0; shift -= 8)
    bytes += static_cast<char>(bits >> shift);
}

template <class T>
void PutBigEndian(std::string& bytes, const Vec3<T>& v) {
  for (const T value : {v.x, v.y, v.z}) PutBigEndian(bytes, value);
}

// Each array has a value for every point, along x first and along z last.
class VtkFile {
 public:
  VtkFile(const std::string& title, const Vec3i& points, const Vec3d& first_m, double spacing_m);

  // It leaves an empty array out.
  void AddScalars(const char* name, std::span<const float> values, float offset = 0);
  void AddVectors(const char* name, std::span<const Vec3f> values);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Replaces any file of that name.
absl::Status WriteExport(const std::filesystem::path& path, const std::string& bytes);

}  // namespace leeward
