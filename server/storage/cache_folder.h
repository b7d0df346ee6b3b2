// Keeps the folder of bakes within a size. Servers may share it with no lock: a file that is
// removed stays whole for whoever has it open, and whoever then misses it bakes again.
#pragma once

#include <cstdint>
#include <filesystem>

namespace leeward {

// Marks a bake as used now. One that is missing or cannot be marked is passed over.
void TouchBake(const std::filesystem::path& file);

// Removes the bakes that were used longest ago, but none that has been used since `in_use_since`,
// and writes that a crash has left unfinished. Other files stay, and do not count.
void TrimCache(const std::filesystem::path& folder, int64_t max_bytes,
               std::filesystem::file_time_type in_use_since);

}  // namespace leeward
