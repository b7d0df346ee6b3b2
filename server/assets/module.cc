#include "server/assets/module.h"

#include <dlfcn.h>

#include <filesystem>

namespace leeward {
namespace {

// A test's program lies one folder deeper than an installed one, and an archive's is started
// through a loader that lies in lib/system.
std::filesystem::path PathOfModule(const char* module) {
  std::error_code ignored;
  const std::filesystem::path prefix =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  for (const char* folder : {"lib", LW_LIBRARY_FOLDER, "../lib"}) {
    if (std::filesystem::exists(prefix / folder / module, ignored)) return prefix / folder / module;
  }
  return module;
}

}  // namespace

absl::StatusOr<void*> FindInModule(const char* module, const char* symbol, bool shares_symbols) {
  void* const library =
      dlopen(PathOfModule(module).c_str(), RTLD_NOW | (shares_symbols ? RTLD_GLOBAL : RTLD_LOCAL));
  void* const found = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (found == nullptr) return absl::FailedPreconditionError(dlerror());
  return found;
}

}  // namespace leeward
