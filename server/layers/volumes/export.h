// A volume's frames as files, for Blender or ParaView. Positions are the world's, in metres.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

#include "kernels/volume/fields.h"

namespace leeward {

// Writes NAME_FRAME.vtk, and for a liquid NAME_surface_FRAME.ply and NAME_particles_FRAME.ply.
absl::Status ExportVolume(const VolumeFields& fields, const std::filesystem::path& folder,
                          const std::string& name, int frame);

}  // namespace leeward
