#include "server/assets/gdal/sandbox.h"

#include <cpl_string.h>
#include <cpl_vsi_virtual.h>
#include <gdal_frmts.h>
#include <gdal_priv.h>

#include <atomic>
#include <filesystem>
#include <mutex>
#include <regex>

#include "kernels/status.h"

namespace leeward::gdal {
namespace {

constexpr char kRoot[] = "/mounted/";
constexpr int64_t kBlockCacheBytes = 16 << 20;

struct Handle {
  std::shared_ptr<std::istream> stream;
  uint64_t size = 0;
  bool* overrun = nullptr;  // Null for a sidecar.
  uint64_t at = 0;
  bool at_end = false;
};

// By path. GDAL's handlers are the process's, so these are too.
struct Mounted {
  std::mutex mutex;
  std::map<std::string, Handle> files;
};

Mounted& AllMounted() {
  static auto* const mounted = new Mounted;
  return *mounted;
}

std::optional<Handle> Find(const char* path) {
  const std::scoped_lock lock(AllMounted().mutex);
  const auto found = AllMounted().files.find(path);
  return found != AllMounted().files.end() ? std::optional(found->second) : std::nullopt;
}

size_t Read(void* file, void* out, size_t size, size_t count) {
  Handle& handle = *static_cast<Handle*>(file);
  const uint64_t wanted = size * count;
  uint64_t got = 0;
  if (handle.at < handle.size) {
    handle.stream->clear();
    handle.stream->seekg(static_cast<std::streamoff>(handle.at));
    got =
        handle.stream->read(static_cast<char*>(out), static_cast<std::streamsize>(wanted)).gcount();
  }
  handle.at_end = got < wanted;
  if (handle.at_end && handle.at > 0 && handle.overrun != nullptr) *handle.overrun = true;
  handle.at += got;
  return size > 0 ? got / size : 0;
}

int Seek(void* file, vsi_l_offset offset, int whence) {
  Handle& handle = *static_cast<Handle*>(file);
  handle.at = offset + (whence == SEEK_CUR ? handle.at : whence == SEEK_END ? handle.size : 0);
  handle.at_end = false;
  return 0;
}

void ReplaceFileSystems() {
  VSIFilesystemPluginCallbacksStruct* const calls = VSIAllocFilesystemPluginCallbacksStruct();
  calls->open = [](void*, const char*, const char*) -> void* { return nullptr; };
  // GDAL keeps pointers to the prefixes.
  static char** const prefixes = VSIGetFileSystemsPrefixes();
  // GDAL never frees one that is replaced, and a leak checker would report it.
  static auto* const replaced = new std::vector{VSIFileManager::GetHandler("")};
  for (char** prefix = prefixes; *prefix != nullptr; ++prefix) {
    replaced->push_back(VSIFileManager::GetHandler(*prefix));
    if (std::string_view(*prefix) != "/vsimem/") VSIInstallPluginHandler(*prefix, calls);
  }
  calls->open = [](void*, const char* path, const char* access) -> void* {
    const std::optional<Handle> found = Find(path);
    return found && std::strpbrk(access, "wa+") == nullptr ? new Handle(*found) : nullptr;
  };
  calls->stat = [](void*, const char* path, VSIStatBufL* about, int) {
    const std::optional<Handle> found = Find(path);
    if (!found) return -1;
    about->st_mode = S_IFREG;
    about->st_size = static_cast<off_t>(found->size);
    return 0;
  };
  calls->read = Read;
  calls->seek = Seek;
  calls->tell = [](void* file) -> vsi_l_offset { return static_cast<Handle*>(file)->at; };
  calls->eof = [](void* file) { return static_cast<Handle*>(file)->at_end ? 1 : 0; };
  calls->close = [](void* file) {
    delete static_cast<Handle*>(file);
    return 0;
  };
  VSIInstallPluginHandler("", calls);
  VSIFreeFilesystemPluginCallbacksStruct(calls);
}

void StartOnce() {
  CPLSetErrorHandler(CPLQuietErrorHandler);
  ReplaceFileSystems();
  GDALSetCacheMax64(kBlockCacheBytes);
  for (const auto& [option, value] : {std::pair("GDAL_DISABLE_READDIR_ON_OPEN", "TRUE"),
                                      {"GDAL_NUM_THREADS", "1"},
                                      {"GTIFF_REPORT_COMPD_CS", "YES"},
                                      {"GTIFF_POINT_GEO_IGNORE", "YES"},
                                      {"AAIGRID_DATATYPE", "Float64"}}) {
    CPLSetConfigOption(option, value);
  }
  for (const auto add :
       {GDALRegister_GTiff, GDALRegister_PNG, GDALRegister_AAIGrid, GDALRegister_SRTMHGT,
        GDALRegister_HFA, GDALRegister_DTED, GDALRegister_BT, GDALRegister_GSAG, GDALRegister_GSBG,
        GDALRegister_GS7BG, GDALRegister_USGSDEM, GDALRegister_SAGA, GDALRegister_ENVI,
        GDALRegister_EHdr, GDALRegister_XYZ, GDALRegister_MEM}) {
    add();
  }
  // It is for warping. Opening one by name would read any address.
  GetGDALDriverManager()->GetDriverByName("MEM")->pfnOpen = nullptr;
}

}  // namespace

void Start() {
  static std::once_flag started;
  std::call_once(started, StartOnce);
}

Mount::Mount(RasterFile file) : file_(std::move(file)) {
  static std::atomic<uint64_t> count = 0;
  const std::filesystem::path name = std::filesystem::path(file_.path).filename();
  folder_ = kRoot + std::to_string(++count) + "/";
  path_ = folder_ + name.string();
  const auto add = [&](const std::string& path, const std::shared_ptr<std::istream>& stream) {
    stream->clear();
    const auto size = static_cast<uint64_t>(stream->seekg(0, std::ios::end).tellg());
    const std::scoped_lock lock(AllMounted().mutex);
    AllMounted().files[path] = {stream, size, path == path_ ? &overrun_ : nullptr};
  };
  add(path_, file_.stream);
  for (const auto& [ending, stream] : file_.sidecars)
    add(folder_ + name.stem().string() + ending, stream);
}

Mount::~Mount() {
  const std::scoped_lock lock(AllMounted().mutex);
  std::erase_if(AllMounted().files,
                [&](const auto& file) { return file.first.starts_with(folder_); });
}

Errors::Errors() {
  CPLPushErrorHandlerEx(
      [](CPLErr level, CPLErrorNum, const char* message) {
        std::string& first = *static_cast<std::string*>(CPLGetErrorHandlerUserData());
        if (level >= CE_Failure && first.empty()) first = Plain(message);
      },
      &first_);
}

Errors::~Errors() { CPLPopErrorHandler(); }

absl::Status Errors::Damaged() const {
  return Invalid(
      "the file is truncated, damaged or not what its extension says (%s); copy or export it again",
      any() ? first_ : "it ends early");
}

std::string Plain(const std::string& text) {
  static const std::regex names("(" + std::string(kRoot) + "[0-9]+/)?map\\.|" + kRoot + "[0-9]+/");
  std::string plain = std::regex_replace(text.substr(0, 200), names, "*.");
  std::ranges::replace_if(plain, [](char c) { return c < ' ' || c > '~'; }, ' ');
  return plain;
}

}  // namespace leeward::gdal
