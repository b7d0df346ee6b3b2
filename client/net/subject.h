// What each kind of command does to the lasting things that a client keeps alive.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "leeward/v1/commands.pb.h"

namespace leeward {

// A server cannot parse a request with a string that is not UTF-8, and would end the stream.
absl::Status CheckText(const char* field, const std::string& text);
absl::Status CheckTexts(const v1::Command& command);

// Each family's names are apart from the others'.
struct ThingKey {
  enum class Family : uint8_t { kBody, kWind, kWater, kVolume };

  Family family = Family::kWind;
  std::string name;

  friend auto operator<=>(const ThingKey&, const ThingKey&) = default;
};

struct Subject {
  enum class Effect : uint8_t { kNone, kCreates, kMoves, kRemoves };

  Effect effect = Effect::kNone;
  ThingKey thing;
  std::optional<double> lifetime_s;  // Of what it creates.
  std::vector<std::string> bodies;   // That it rides on, or is pinned to.
  bool travels = false;              // What it creates goes on at its velocity.
  bool perishable = false;           // It is of no use if it comes seconds late.
};

Subject SubjectOf(const v1::Command& command);
v1::Command RemovalOf(const ThingKey& thing);

// These take a command that creates an emitter or an injection.
void SetLifetime(double lifetime_s, v1::Command& creation);
// It is then as the server has it that much later. The wind's emitters go no faster than the limit.
void Travel(double seconds, double max_push_mps, v1::Command& creation);
void Move(const v1::MoveEmitter& move, v1::Command& creation);

}  // namespace leeward
