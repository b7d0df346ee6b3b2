// Keeps the server's copy of a client's bodies up with the game's, which changes every frame.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "client/bodies/own_bodies.h"
#include "leeward/v1/commands.pb.h"
#include "leeward/v1/frames.pb.h"

namespace leeward {

// It holds each body's newest state, and says what to send. Whatever is refused goes again with its
// parts, so it need not know why the server lacks a body. Times are local seconds. Not thread-safe,
// but for `own`.
class BodyOutbox {
 public:
  static constexpr size_t kMostBodies = 4096;
  // A set_body counts as a sixteenth of a command, so this leaves a player 100 commands a second.
  static constexpr double kMostPerS = 6400;

  using Batches = std::vector<v1::CommandBatch>;  // Their commands have no ids.

  explicit BodyOutbox(double lease_s) : lease_s_(lease_s) {}

  // The names of the world file's bodies, which may be set with no parts.
  void SetBorrowable(const v1::WorldInfo& world);
  // The game's ids for them run from `first_id`. After an error nothing has changed.
  absl::Status Set(std::span<const BodyUpdate> updates, uint64_t first_id, double now_s);
  void Remove(const std::string& name);
  // Forgets those whose own lifetimes are over.
  void Expire(double now_s);

  size_t size() const { return entries_.size(); }
  bool Has(const std::string& name) const { return entries_.contains(name); }
  // The game has it, and the server is not known to.
  bool IsAwaited(const std::string& name) const;
  // Whether there are changes that TakeDue has yet to give.
  bool waiting() const { return waiting_; }
  OwnBodies& own() { return own_; }
  const OwnBodies& own() const { return own_; }

  // What has changed or needs renewing, as far as the rate allows, and the longest unsent first.
  Batches TakeDue(double now_s);
  // That body, if there is one, for a command that is about to name it.
  Batches TakeOne(const std::string& name, double now_s);
  // All that an earlier stream made, since the server may have lost them.
  Batches TakeAgain(double now_s);

  // Takes the answer to one of a batch of `batch_size`. Returns what the game should hear.
  std::optional<v1::CommandResult> Answer(const v1::Body& sent, int batch_size,
                                          const v1::CommandResult& result, double now_s);

 private:
  // A batch is refused whole. Its bodies are then suspects, and go alone until they are cleared.
  enum class Standing : uint8_t { kClear, kSuspect, kRefused };
  struct Entry {
    uint64_t id = 0;
    uint64_t turn = 0;  // Its place in the order in which they were last sent.
    BodyState state;
    // A serialised v1::Body with its parts, its mass and what it ignores. Empty for the world
    // file's.
    std::string parts;
    double set_s = 0, sent_s = 0, retry_s = 0;
    std::optional<double> ends_s;  // With none, it is leased.
    bool changed = false, teleported = false, parts_sent = false;
    bool held = false;  // The server has taken it.
    Standing standing = Standing::kClear;
    std::optional<int> told;  // The code that the game has heard, while its cause lasts.
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  absl::Status CheckBorrowable(const std::string& name) const;
  absl::Status Check(std::span<const BodyUpdate> updates) const;
  v1::Body Take(Entries::value_type& named, double now_s);
  Batches Pack(std::span<Entries::value_type* const> bodies, double now_s);

  const double lease_s_;
  Entries entries_;
  std::optional<std::set<std::string>> borrowable_;  // Unset before the first frame.
  OwnBodies own_;
  bool waiting_ = false;
  uint64_t turns_ = 0;
  int batch_size_ = 256;
  double allowance_ = 0, allowance_s_ = 0;
};

}  // namespace leeward
