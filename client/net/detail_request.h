// Keeps an emitter that asks for a detail volume at a player's place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "leeward/v1/service.pb.h"

namespace leeward {

// It has one command on its way at a time, and knows no network and no clock: times are local
// seconds. Not thread-safe.
class DetailRequester {
 public:
  // Its commands take the ids after `last_id`. The emitter outlives the client by at most
  // `lease_s`.
  DetailRequester(std::string name, uint64_t last_id, double lease_s);

  // With none, the emitter is removed.
  void SetPlace(std::optional<v1::Place> place) { place_ = std::move(place); }
  void StartStream();
  std::optional<v1::Command> NextToSend(double now_s);
  // Returns whether the game should hear of this result: it is a refusal, and not a repeated one.
  bool Answer(const v1::CommandResult& result, double now_s);

 private:
  bool IsDue(double now_s) const;

  std::string name_;
  uint64_t last_id_;
  double lease_s_;
  std::optional<v1::Place> place_;
  std::optional<v1::Place> sent_place_;  // Set while the server may have the emitter.
  double sent_s_ = 0, retry_s_ = 0;
  bool awaited_ = false, created_ = false;
  int last_code_ = 0;
};

}  // namespace leeward
