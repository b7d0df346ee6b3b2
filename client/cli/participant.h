// What a swarm needs of each of its streams, and what they all count together.
#pragma once

#include <map>
#include <string>

#include <absl/status/status.h>

#include "client/cli/distribution.h"
#include "leeward/v1/service.pb.h"

namespace leeward::cli {

// One kind of thing that greedy clients ask for.
struct Demand {
  uint64_t sent = 0, refused = 0;
};

// What all of a swarm's participants have seen.
struct Tally {
  void AddError(const std::string& message);

  // False while the players join: only joins, errors and budgets count then.
  bool measuring = false;
  uint64_t clients_connected = 0, clients_over_budget = 0;
  uint64_t errors = 0, frames = 0, bytes = 0, commands = 0, reconnects = 0, token_renewals = 0;
  uint64_t retries = 0;
  std::map<std::string, uint64_t> error_messages;  // The first few kinds, and their counts.
  Distribution frame_age_ms, command_to_frame_ms, join_ms;
  std::map<std::string, Demand> demands;
};

enum class Role {
  kSteady,
  kVerifying,     // Also decodes every tile.
  kSlow,          // Keeps pausing. Its frames' ages are its own doing, and are not counted.
  kReconnecting,  // Keeps dropping its connection.
  kGreedy,
};

// One moment on two clocks.
struct Moment {
  double local_s;
  double unix_s;
};

class Participant {
 public:
  struct Identity {
    int subject = 0;  // Streams of a swarm with the same number share a subject.
    const char* token_role = "play";
  };

  virtual ~Participant() = default;

  virtual Role role() const = 0;
  virtual Identity identity() const = 0;
  virtual bool joined() const = 0;
  virtual bool awaits_commands() const = 0;

  // The first request of a new stream.
  virtual void Join(const std::string& world, double local_s, v1::PlayRequest& request) = 0;
  // Called once in each of the swarm's periods. The request may hold what is yet to be sent.
  virtual void Act(double local_s, v1::PlayRequest& request, Tally& tally) = 0;
  // Its turn to send a command that is timed. Returns whether it took it.
  virtual bool AddCommand(double local_s, v1::PlayRequest& request, Tally& tally) = 0;
  // The stream must end after an error.
  virtual absl::Status Receive(const v1::PlayResponse& response, const Moment& now,
                               Tally& tally) = 0;
  virtual void Leave(Tally& tally) = 0;
};

}  // namespace leeward::cli
