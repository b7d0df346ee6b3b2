#include "server/world/asset_folder.h"

#include <algorithm>
#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "input/world_file.h"
#include "kernels/status.h"
#include "server/assets/mesh_boxes.h"

namespace leeward {
namespace {

absl::Status Confine(const std::filesystem::path& folder, const std::string& field,
                     const char* alternative, std::string& file) {
  if (folder.empty()) {
    return absl::PermissionDeniedError(absl::StrFormat(
        "%s is set, but this server reads no files for its callers; start it with --assets, or "
        "use %s",
        field, alternative));
  }
  std::error_code root_error;
  std::error_code error;
  const std::filesystem::path root = std::filesystem::canonical(folder, root_error);
  const std::filesystem::path path = std::filesystem::canonical(root / file, error);
  // One answer for all of these, so that a caller learns nothing of what lies outside.
  if (root_error || error || std::ranges::mismatch(root, path).in1 != root.end()) {
    return absl::PermissionDeniedError(absl::StrFormat(
        "%s \"%.200s\" is not a file in the server's --assets folder; put it there, and give its "
        "path from that folder",
        field, file));
  }
  file = path;
  return absl::OkStatus();
}

}  // namespace

absl::Status ConfineToFolder(const std::filesystem::path& folder, v1::World& description) {
  // A glTF's buffers and a map's sidecars must be in its own folder, and so are confined too.
  for (const NamedFile& file : FilesOf(description)) {
    LW_RETURN_IF_ERROR(Confine(folder, file.field, file.alternative, *file.path));
  }
  return absl::OkStatus();
}

absl::Status LoadMeshes(const std::filesystem::path& folder, v1::CommandBatch& batch) {
  for (v1::Command& command : *batch.mutable_commands()) {
    if (!command.add_solid().mesh().empty())
      LW_RETURN_IF_ERROR(Confine(folder, "mesh", "a box, sphere or capsule",
                                 *command.mutable_add_solid()->mutable_mesh()));
    for (int index = 0; index < command.set_body().parts_size(); ++index) {
      if (command.set_body().parts(index).mesh().file().empty()) continue;
      v1::Part& part = *command.mutable_set_body()->mutable_parts(index);
      const std::string field = absl::StrFormat("parts[%d].mesh", index),
                        asked = part.mesh().file();
      LW_RETURN_IF_ERROR(
          Confine(folder, field + ".file", "shapes", *part.mutable_mesh()->mutable_file()));
      const std::string path = part.mesh().file();
      if (const absl::Status status = FillBoxes(part); !status.ok())
        return {status.code(),
                absl::StrReplaceAll(absl::StrCat(field, ": ", status.message()), {{path, asked}})};
    }
  }
  return absl::OkStatus();
}

}  // namespace leeward
