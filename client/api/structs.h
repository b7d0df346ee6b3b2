// Reading the C API's structs, which may grow and have optional fields.
#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/status.h"
#include "leeward/leeward.h"

namespace leeward {

inline bool IsSet(double value) { return value != LW_UNSET; }
inline const char* TextOf(const char* text) { return text != nullptr ? text : ""; }

// For a struct of the present version. A smaller size that was ever released must stay valid:
// widen such a struct first, with the defaults in its missing fields.
template <class Struct>
absl::Status CheckSize(const char* name, const Struct* value) {
  if (value == nullptr) return Invalid("%s is NULL; give one", name);
  if (value->size == sizeof(Struct)) return absl::OkStatus();
  return Invalid(
      "%s has size %d, where this library knows %d; start from its lw_default_ function or set "
      "size, and use a library as new as the header",
      name, value->size, sizeof(Struct));
}

// Takes a struct of the present version, or of an earlier one.
template <class Struct>
absl::StatusOr<Struct> Widened(const char* name, const Struct* given,
                               std::initializer_list<size_t> earlier_sizes, Struct defaults) {
  if (given == nullptr || std::ranges::count(earlier_sizes, given->size) == 0)
    LW_RETURN_IF_ERROR(CheckSize(name, given));
  std::memcpy(&defaults, given, given->size);
  return defaults;
}

}  // namespace leeward
