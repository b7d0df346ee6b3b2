// The plugin's client, in Unreal's axes and centimetres. It includes nothing of Unreal's.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "leeward/leeward.hpp"

namespace leeward::unreal {

// An empty string is unset.
struct LinkSettings {
  std::string address = "localhost:50051";
  std::string world, token, recording;
  bool tls = false, token_without_tls = false;
  std::string ca;      // PEM text.
  LwPoint origin_m{};  // Where Unreal's zero lies in the world, before any rebasing.
  double budget_kbps = 128;
};

// Use it from one thread. While it is closed, the air is still and there is no water.
class Link {
 public:
  // Closes any earlier connection. False, with a problem to take, if the settings are bad.
  bool Open(const LinkSettings& settings) {
    LwSpace space = lw_default_space(LW_AXES_UNREAL);
    space.origin_m = settings.origin_m;
    LwTls tls = lw_default_tls();
    tls.ca = OrNull(settings.ca);
    LwClientOptions options = lw_client_default_options();
    options.address = settings.address.c_str();
    options.world = OrNull(settings.world);
    options.token = OrNull(settings.token);
    options.recording = OrNull(settings.recording);
    options.space = &space;
    options.tls = settings.tls ? &tls : nullptr;
    options.token_without_tls = settings.token_without_tls;
    origin_ = {};
    budget_kbps_ = settings.budget_kbps;
    stream_error_ = LW_OK;
    reported_.clear();
    return Check(client_.Open(options));
  }
  void Close() { client_.Close(); }
  bool IsOpen() const { return client_.handle().generation != 0; }
  bool IsConnected() const { return IsOpen() && client_.Stats().state == LW_STATE_CONNECTED; }

  bool SetToken(const std::string& token) { return Check(client_.SetToken(token.c_str())); }

  // Takes UWorld::OriginLocation, and does nothing unless it has moved.
  void Rebase(const LwPoint& origin) {
    const LwPoint shift{origin.x - origin_.x, origin.y - origin_.y, origin.z - origin_.z};
    if (!IsOpen() || (shift.x == 0 && shift.y == 0 && shift.z == 0)) return;
    if (!Check(client_.ShiftOrigin(shift))) return;
    origin_ = origin;
    ++rebasings_;
  }
  int rebasings() const { return rebasings_; }

  // Call it each tick. With no viewers, as between two pawns, the last places stay.
  void Follow(std::span<const LwPoint> viewers) {
    if (!IsOpen()) return;
    LwInterest interest = lw_default_interest();
    interest.budget_kbps = budget_kbps_;
    if (!viewers.empty()) Check(client_.SetInterest(viewers, interest));
    const LwStats stats = client_.Stats();
    // A recording that is cut short plays all the same.
    const bool sound = stats.state == LW_STATE_CONNECTED && stats.last_error != LW_DATA_LOSS;
    const LwStatus error = sound ? LW_OK : stats.last_error;
    if (error != LW_OK && error != stream_error_) problem_ = stats.last_error_message;
    stream_error_ = error;
  }

  // In cm/s.
  LwVector Wind(const LwPoint& point, bool gusty, bool gameplay) {
    LwSampleOptions options = lw_default_sample_options();
    options.gameplay = gameplay;
    LwVector wind{};
    if (!IsOpen()) return wind;
    Check(gusty ? client_.Gusty({&point, 1}, {&wind, 1}, options)
                : client_.Velocity({&point, 1}, {&wind, 1}, options));
    return wind;
  }

  // That over or under the point, if there is any.
  std::optional<LwWater> Water(const LwPoint& point) {
    LwWater water{};
    if (IsOpen()) Check(client_.Water({&point, 1}, {&water, 1}));
    if (water.kind == LW_WATER_NONE) return std::nullopt;
    return water;
  }

  // Creates or moves a body. The library sends all that have changed together, once a server tick.
  // With no parts, it keeps those that it has.
  bool SetBody(LwBody body, std::span<const LwPart> parts) {
    body.parts = parts.empty() ? nullptr : parts.data();
    body.part_count = static_cast<uint32_t>(parts.size());
    return IsOpen() && Check(client_.SetBody(body));
  }
  void RemoveBody(const std::string& name) {
    if (IsOpen()) Check(client_.RemoveBody(name.c_str()));
  }
  // In newtons. Nothing if there is no such body. A hitch counts as a step of one second.
  std::optional<LwBodyLoad> BodyLoad(const std::string& name, double step_s) {
    LwBodyLoad load{};
    if (!IsOpen() || !Check(client_.BodyLoad(name.c_str(), std::min(step_s, 1.0), load)))
      return std::nullopt;
    return load;
  }

  // Makes a failed call's message the problem, unless the last to fail had the same.
  bool Check(LwStatus status) {
    if (status != LW_OK && reported_ != lw_last_error()) problem_ = reported_ = lw_last_error();
    return status == LW_OK;
  }
  // The newest, for the log, or nothing. One that lasts is given once, and not each tick.
  std::string TakeProblem() { return std::exchange(problem_, {}); }

  // For the rest of the API.
  lw::Client& client() { return client_; }

 private:
  static const char* OrNull(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  }

  lw::Client client_;
  LwPoint origin_{};
  int rebasings_ = 0;
  double budget_kbps_ = 0;
  LwStatus stream_error_ = LW_OK;
  std::string problem_, reported_;
};

}  // namespace leeward::unreal
