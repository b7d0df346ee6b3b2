#include "server/assets/heightmap.h"

#include <absl/strings/str_format.h>

#include "input/reading.h"

namespace leeward {

absl::Status CheckMemory(double needed_bytes, int64_t max_bytes, const char* remedy) {
  if (needed_bytes <= static_cast<double>(max_bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the terrain needs %s of memory, and the limit is %s; %s, or raise the limit",
                      FormatBytes(needed_bytes), FormatBytes(max_bytes), remedy));
}

}  // namespace leeward
