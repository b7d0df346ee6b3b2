#pragma once

namespace leeward {

inline constexpr float kGravity = 9.81f;  // m/s²

}  // namespace leeward
