#include "client/viewer/host/reply.h"

namespace leeward::viewer {

Json Reply::Add(const char* type, std::span<const std::byte> bytes) {
  Json stand_in = {{type, {arrays_.size(), bytes.size() / 4}}};
  if (!bytes.empty()) arrays_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return stand_in;
}

std::string Reply::Head() const {
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  const auto size = static_cast<uint32_t>(text.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + text;
}

absl::Status Check(LwStatus status) {
  if (status == LW_OK) return absl::OkStatus();
  return {static_cast<absl::StatusCode>(status), lw_last_error()};
}

LwPoint PointOf(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

}  // namespace leeward::viewer
