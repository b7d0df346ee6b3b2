// JSON on standard output.
#pragma once

#include <cstdio>

#include <nlohmann/json.hpp>

#include "client/cache/frame_check.h"
#include "kernels/text.h"

namespace leeward::cli {

using Json = nlohmann::ordered_json;

inline Json ToJson(const Vec3d& vector) { return {vector.x, vector.y, vector.z}; }
inline Json ToJson(const v1::Vec3& vector) { return ToJson(ToVector(vector)); }

// One line, flushed so that a pipe sees it at once.
inline void PrintJson(const Json& json) {
  PrintOut("%s\n", json.dump(-1, ' ', false, Json::error_handler_t::replace));
  std::fflush(stdout);
}

}  // namespace leeward::cli
