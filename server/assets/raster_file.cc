#include "server/assets/raster_file.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include <absl/strings/ascii.h>

#include "input/reading.h"
#include "kernels/status.h"
#include "leeward/v1/terrain.pb.h"
#include "server/assets/ascii_grid.h"
#include "server/assets/gdal/module.h"
#include "server/assets/module.h"
#include "server/assets/tiles.h"

namespace leeward {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMapExtensions[] = {
    ".tif", ".tiff", ".asc", ".txt", ".xyz", ".csv", ".hgt", ".img", ".bil", ".bip",
    ".bsq", ".flt",  ".dat", ".dem", ".dt0", ".dt1", ".dt2", ".bt",  ".grd", ".sdat"};
constexpr std::string_view kRawExtensions[] = {".raw", ".r8", ".r16", ".r32"};
constexpr std::string_view kTextExtensions[] = {".asc", ".txt", ".xyz", ".csv"};
constexpr std::string_view kBinarySidecars[] = {".aux", ".ige", ".msk"};
constexpr int64_t kMostSidecarTextBytes = 1 << 20;
// Its bytes and their decoded form, and then what GDAL keeps of a list of points.
constexpr double kBytesPerTextByte = 4;

bool IsAmong(std::span<const std::string_view> list, const std::string& extension) {
  return std::ranges::count(list, extension) > 0;
}

std::vector<std::string> EndingsFor(const std::string& extension) {
  if (extension != ".png" && !IsAmong(kMapExtensions, extension)) return {};
  // A world file's extension is the raster's first and last letters, or all of them, and a w.
  return {extension + ".aux.xml",
          extension.substr(0, 2) + extension.back() + 'w',
          extension + 'w',
          extension + ".msk",
          extension + ".hdr",
          ".prj",
          ".wld",
          ".hdr",
          ".sgrd",
          ".aux",
          ".ige"};
}

absl::StatusOr<std::string> TextOf(std::istream& stream) {
  std::string bytes(StreamSize(stream), '\0');
  if (!ReadAt(stream, 0, bytes.data(), std::ssize(bytes)))
    return Invalid("reading failed; copy the file again");
  return DecodeText(std::move(bytes));
}

// GDAL takes an SRTM tile's place from a name such as N42E001, which may be part of a longer one.
absl::StatusOr<std::string> NameOfSrtmTile(const RasterFile& file, bool needs_place) {
  const int64_t size = StreamSize(*file.stream);
  if (size != 2884802 && size != 25934402 && size != 12970802) {
    return Invalid(
        "the file has %d bytes, and an SRTM tile has 2884802 or 25934402; it is truncated or still "
        "zipped, so download and unpack it again",
        size);
  }
  const std::string name = absl::AsciiStrToUpper(fs::path(file.path).stem().string());
  if (std::smatch parts;
      std::regex_search(name, parts, std::regex("([NS])_?([0-8][0-9])_?([EW])_?([0-9]{1,3})"))) {
    return absl::StrFormat("%s%s%s%03d", parts.str(1), parts.str(2), parts.str(3),
                           std::stoi(parts.str(4)));
  }
  if (!needs_place) return "N00E000";
  return Invalid(
      "an SRTM tile's latitude is in its name; name it like N42E001.hgt, or give "
      "terrain.spacing_m");
}

// GDAL reads only plain text, and goes by the names of files.
absl::Status PrepareForGdal(const RasterRequest& request, RasterFile& file) {
  const std::string extension = ExtensionOf(file.path);
  std::string stem = "map";
  if (extension == ".hgt") {
    LW_ASSIGN_OR_RETURN(stem, NameOfSrtmTile(file, !request.as_stored));
  }
  if (IsAmong(kTextExtensions, extension)) {
    LW_RETURN_IF_ERROR(
        CheckMemory(kBytesPerTextByte * static_cast<double>(StreamSize(*file.stream)),
                    request.max_bytes, "convert it to GeoTIFF"));
    LW_ASSIGN_OR_RETURN(std::string text, TextOf(*file.stream));
    LW_ASSIGN_OR_RETURN(text, TidyTextRaster(std::move(text), extension == ".asc"));
    file.stream = std::make_shared<std::istringstream>(std::move(text));
  }
  file.path = stem + extension;
  // A picture that is given its spacing stays a picture, whatever its world file says.
  std::erase_if(file.sidecars, [&](const auto& sidecar) {
    return request.as_stored && (sidecar.first.ends_with('w') || sidecar.first == ".wld");
  });
  for (auto& [ending, stream] : file.sidecars) {
    if (IsAmong(kBinarySidecars, ExtensionOf(stem + ending))) continue;
    if (StreamSize(*stream) > kMostSidecarTextBytes)
      return Invalid("its %s file has over %s; remove it", ending,
                     FormatBytes(kMostSidecarTextBytes));
    const absl::StatusOr<std::string> text = TextOf(*stream);
    if (!text.ok()) return InFile("its " + ending + " file", text.status());
    stream = std::make_shared<std::istringstream>(*text);
  }
  return absl::OkStatus();
}

OpenedHeightmap OpenWithGdal(std::vector<RasterFile> files, RasterRequest request) {
  for (RasterFile& file : files) {
    const std::string path = file.path;
    const absl::Status status = PrepareForGdal(request, file);
    if (!status.ok()) return files.size() > 1 ? InFile(path, status) : status;
    if (IsAmong(kTextExtensions, ExtensionOf(path))) request.max_bytes -= StreamSize(*file.stream);
  }
  const absl::StatusOr<void*> open = FindInModule("libleeward_gdal.so", kOpenMaps, false);
  if (!open.ok()) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "maps are read through GDAL, which did not load (%s); use the container or the .deb, or "
        "unpack the gdal archive over this one",
        open.status().message()));
  }
  OpenedHeightmap opened;
  reinterpret_cast<OpenMaps>(*open)(files, request, opened);
  return opened;
}

// A PNG is a map only if its sidecars say where it lies, and the description does not.
bool IsForGdal(const RasterFile& file, const RasterRequest& request) {
  const std::string extension = ExtensionOf(file.path);
  return IsAmong(kMapExtensions, extension) ||
         (extension == ".png" && !file.sidecars.empty() && !request.as_stored);
}

OpenedHeightmap OpenOne(const RasterFile& file, const RasterRequest& request,
                        const v1::Terrain& description) {
  const std::string extension = ExtensionOf(file.path);
  if (IsForGdal(file, request)) return OpenWithGdal({file}, request);
  if (extension == ".png") return OpenPng(file, request);
  if (request.pixels == RasterRequest::Pixels::kPacked)
    return Invalid("terrain.encoding applies only to PNG and TIFF; remove it");
  return extension == ".exr" ? OpenExr(file, request) : OpenRaw(file, description);
}

absl::Status CheckKind(const RasterFile& file, const v1::Terrain& description) {
  LW_RETURN_IF_ERROR(CheckHasContent(*file.stream));
  const std::string extension = ExtensionOf(file.path);
  if (IsAmong(kRawExtensions, extension)) return absl::OkStatus();
  if (description.has_raw())
    return Invalid("terrain.raw applies only to .raw, .r16 and .r32 files; remove it");
  if (extension == ".png" || extension == ".exr" || IsAmong(kMapExtensions, extension))
    return absl::OkStatus();
  return Invalid(
      "the extension %s is not that of a heightmap; convert it to GeoTIFF with gdal_translate, or "
      "export .png, .exr, .r16 or .r32",
      Quoted(extension));
}

absl::StatusOr<RasterFile> RasterOnDisk(const fs::path& path) {
  LW_ASSIGN_OR_RETURN(std::ifstream stream, OpenFile(path));
  RasterFile file{path, std::make_shared<std::ifstream>(std::move(stream))};
  for (const auto& [ending, sidecar] : SidecarsOf(path)) {
    std::error_code ignored;
    const fs::path folder = fs::canonical(sidecar, ignored).parent_path();
    // One answer, so that a caller learns nothing of what lies outside.
    if (folder != fs::canonical(path, ignored).parent_path() &&
        folder != fs::canonical(fs::absolute(path, ignored).parent_path(), ignored)) {
      return Invalid("%s: its %s file is a link that leads out of its folder; copy the file there",
                     path.string(), ending);
    }
    LW_ASSIGN_OR_RETURN(std::ifstream own, OpenFile(sidecar));
    file.sidecars[ending] = std::make_shared<std::ifstream>(std::move(own));
  }
  return file;
}

}  // namespace

std::map<std::string, fs::path> SidecarsOf(const fs::path& path) {
  std::map<std::string, fs::path> found;
  const std::string stem = (path.parent_path() / path.stem()).string();
  for (const std::string& ending : EndingsFor(ExtensionOf(path))) {
    // As GDAL looks for them: after the raster's own name, or in lower or upper case.
    const bool is_added = ending.starts_with(ExtensionOf(path) + ".");
    for (const std::string& name :
         {is_added ? path.string() + ending.substr(ExtensionOf(path).size()) : stem + ending,
          stem + absl::AsciiStrToUpper(ending)}) {
      std::error_code ignored;
      if (fs::exists(fs::symlink_status(name, ignored))) found.emplace(ending, name);
    }
  }
  return found;
}

absl::StatusOr<std::vector<RasterFile>> RastersOnDisk(const std::vector<std::string>& paths) {
  std::vector<RasterFile> files;
  for (const std::string& path : paths) {
    LW_ASSIGN_OR_RETURN(files.emplace_back(), RasterOnDisk(path));
  }
  return files;
}

RasterFile RasterInMemory(std::string name, std::string bytes) {
  return {std::move(name), std::make_shared<std::istringstream>(std::move(bytes))};
}

OpenedHeightmap OpenRaster(std::vector<RasterFile> files, const RasterRequest& request,
                           const v1::Terrain& description) {
  for (const RasterFile& file : files) {
    const absl::Status status = CheckKind(file, description);
    if (!status.ok()) return files.size() > 1 ? InFile(file.path, status) : status;
  }
  OpenedHeightmap first = OpenOne(files.front(), request, description);
  if (files.size() == 1 || !first.ok()) return first;
  if ((*first)->header.frame) return OpenWithGdal(std::move(files), request);
  return OpenTiles(std::move(files), request.max_bytes,
                   [=](const RasterFile& file) { return OpenOne(file, request, description); });
}

std::string NameOfRaster(std::span<const RasterFile> files) {
  return files.size() == 1 ? files[0].path
                           : absl::StrFormat("%s and %d more", files[0].path, files.size() - 1);
}

}  // namespace leeward
