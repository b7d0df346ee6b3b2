#include "kernels/device/gpu.h"

#include <cstdlib>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

namespace leeward {

std::string CudaVersionText(int version) {
  return absl::StrFormat("%d.%d", version / 1000, version % 1000 / 10);
}

GpuSigns GpuSigns::Read(const std::filesystem::path& device_folder) {
  GpuSigns signs{.versions = FindCudaVersions()};
  constexpr std::string_view kStem = "nvidia";
  std::error_code error;
  for (std::filesystem::directory_iterator file(device_folder, error), end; !error && file != end;
       file.increment(error)) {
    const std::string name = file->path().filename();
    signs.has_device_file |= name.starts_with(kStem) && absl::ascii_isdigit(name[kStem.size()]);
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) signs.visible_devices = visible;
  return signs;
}

std::optional<GpuObstacle> FindGpuObstacle(const absl::Status& error, const GpuSigns& signs) {
  using enum GpuObstacle::Cause;
  const auto& [build, driver] = signs.versions;
  // The two usual ways to keep a program off the cards.
  if (signs.visible_devices && (signs.visible_devices->empty() || signs.visible_devices == "-1"))
    return std::nullopt;
  if (!signs.has_device_file && (driver == 0 || absl::IsNotFound(error))) return std::nullopt;
  if (build == 0) {
    return GpuObstacle{kNoCudaBuild,
                       "there is a GPU, but this build has no CUDA; install the toolkit and build "
                       "again, or take the CUDA image"};
  }
  if (driver == 0) {
    return GpuObstacle{kNoDriverLibrary,
                       "there is a GPU, but its driver's libcuda.so.1 cannot be loaded; put that "
                       "file's folder on LD_LIBRARY_PATH"};
  }
  // A driver also runs the later minor versions of its CUDA.
  if (driver / 1000 < build / 1000) {
    return GpuObstacle{
        kOldDriver, absl::StrFormat("the GPU's driver is for CUDA %s, and this build needs %s; "
                                    "update the driver, or build with an older toolkit",
                                    CudaVersionText(driver), CudaVersionText(build / 1000 * 1000))};
  }
  if (absl::IsNotFound(error) && signs.visible_devices) {
    return GpuObstacle{kHidden, absl::StrFormat("there is a GPU, but CUDA_VISIBLE_DEVICES is "
                                                "\"%s\", which names none; correct it",
                                                *signs.visible_devices)};
  }
  return GpuObstacle{
      kCannotOpen,
      absl::StrFormat("the GPU cannot be opened (%s); see what nvidia-smi says", error.message())};
}

}  // namespace leeward
