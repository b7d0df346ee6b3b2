// All that GDAL may touch. It has only some raster drivers, and in place of its file systems, both
// the real one and those of archives and the network, it has the files that are mounted here.
// proj_context.cc does the same for PROJ.
#pragma once

#include <string>

#include "server/assets/heightmap.h"

namespace leeward::gdal {

// Call it before any other use of GDAL.
void Start();

// Shows GDAL a file and its sidecars, while it lives.
class Mount {
 public:
  explicit Mount(RasterFile file);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  const RasterFile& file() const { return file_; }
  const std::string& path() const { return path_; }  // For GDAL.
  // Whether GDAL has wanted bytes past the file's end, other than in its first look at the start.
  bool overrun() const { return overrun_; }

 private:
  RasterFile file_;
  std::string folder_, path_;
  bool overrun_ = false;
};

// Keeps the first error that GDAL reports on this thread, while it lives.
class Errors {
 public:
  Errors();
  Errors(const Errors&) = delete;
  Errors& operator=(const Errors&) = delete;
  ~Errors();

  bool any() const { return !first_.empty(); }
  absl::Status Damaged() const;

 private:
  std::string first_;
};

// On one line, and without the paths that GDAL is shown.
std::string Plain(const std::string& text);

}  // namespace leeward::gdal
