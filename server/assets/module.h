// Parts of the server that bring large libraries, and are loaded only where they are needed.
#pragma once

#include <absl/status/statusor.h>

namespace leeward {

// Looks for the module in the lib folder of the program's installation, and then where the system
// does. It is never closed. `shares_symbols` is for a library that loads modules of its own.
absl::StatusOr<void*> FindInModule(const char* module, const char* symbol, bool shares_symbols);

}  // namespace leeward
