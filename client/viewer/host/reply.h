// What the page asks of its host, and what it gets. Only the page of the same build speaks this.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include <absl/status/statusor.h>
#include <nlohmann/json.hpp>

#include "leeward/leeward.h"

namespace leeward::viewer {

using Json = nlohmann::json;

// JSON, with arrays of 32-bit numbers beside it.
class Reply {
 public:
  Reply(Json json = Json::object()) : json(std::move(json)) {}

  // Returns what stands for the array in the JSON. The page gets a typed array in its place.
  Json Floats(std::span<const float> values) { return Add("floats", std::as_bytes(values)); }
  Json Indices(std::span<const uint32_t> values) { return Add("indices", std::as_bytes(values)); }

  // The JSON's length in four bytes, the JSON padded to a multiple of four, and the arrays.
  std::string Head() const;
  const std::string& arrays() const { return arrays_; }

  Json json;

 private:
  Json Add(const char* type, std::span<const std::byte> bytes);

  std::string arrays_;
};

// It runs on any thread, and may throw as Json does for a request of the wrong shape.
using Feed = std::function<absl::StatusOr<Reply>(const Json& request)>;
using Feeds = std::map<std::string, Feed>;

// A layer has a feed or two here, and a file in page/layers.
void AddWindFeeds(LwClient client, Feeds& feeds);
void AddWaterFeeds(LwClient client, Feeds& feeds);
void AddVolumeFeeds(LwClient client, Feeds& feeds);
void AddSurfaceFeeds(LwClient client, Feeds& feeds);
void AddDeformableFeeds(LwClient client, Feeds& feeds);
void AddBodyFeeds(LwClient client, Feeds& feeds);

// With the library's message.
absl::Status Check(LwStatus status);
LwPoint PointOf(const Json& json);
template <class Vector>
Json ToJson(const Vector& vector) {
  return {vector.x, vector.y, vector.z};
}
// In three.js's order.
inline Json ToJson(const LwQuaternion& turn) { return {turn.x, turn.y, turn.z, turn.w}; }
// Of an LwBody or an LwBodyInfo.
template <class Body>
Json MotionOf(const Body& body) {
  return {{"position", ToJson(body.position)},
          {"orientation", ToJson(body.orientation)},
          {"velocity", ToJson(body.velocity)},
          {"spin", ToJson(body.spin)}};
}

}  // namespace leeward::viewer
