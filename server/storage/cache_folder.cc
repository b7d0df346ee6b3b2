#include "server/storage/cache_folder.h"

#include <algorithm>
#include <regex>
#include <vector>

namespace leeward {
namespace {

namespace fs = std::filesystem;

// No write stands still for so long.
constexpr std::chrono::hours kAbandoned{1};

}  // namespace

void TouchBake(const fs::path& file) {
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
}

void TrimCache(const fs::path& folder, int64_t max_bytes, fs::file_time_type in_use_since) {
  const std::regex bake(R"([0-9a-f]{32}\.(graph|flow)(\.[0-9a-f]{8}\.partial)?)");
  std::vector<std::tuple<fs::file_time_type, int64_t, fs::path>> bakes;
  int64_t bytes = 0;
  std::error_code error, gone;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!std::regex_match(entry->path().filename().string(), bake)) continue;
    const fs::file_time_type used = entry->last_write_time(gone);
    const auto size = static_cast<int64_t>(gone ? 0 : entry->file_size(gone));
    if (gone) continue;
    if (entry->path().extension() != ".partial") {
      bakes.emplace_back(used, size, entry->path());
      bytes += size;
    } else if (used + kAbandoned < fs::file_time_type::clock::now()) {
      fs::remove(entry->path(), gone);
    }
  }
  std::ranges::sort(bakes);
  for (const auto& [used, size, path] : bakes) {
    if (bytes <= max_bytes || used >= in_use_since) return;
    fs::remove(path, gone);
    bytes -= size;
  }
}

}  // namespace leeward
