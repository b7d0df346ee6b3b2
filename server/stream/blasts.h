// The blasts that clients are told of, by the gameplay tiles that they reach.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "server/stream/frame_writer.h"
#include "server/stream/settings.h"

namespace leeward {

class RecentBlasts {
 public:
  struct Entry {
    uint64_t serial = 0;  // From 1.
    uint64_t tick = 0, end_tick = 0;
    std::string fields;  // A serialised v1::Blast, with no age.
  };

  explicit RecentBlasts(const StreamSettings& settings) : settings_(settings) {}

  // Once a round, with a list for each layer. Where there are too many it leaves some to the tiles,
  // for all clients alike.
  void Add(std::span<const std::vector<NewBlast>> lists, uint64_t tick);

  // Oldest first, as are those that reach a tile of a layer's gameplay level.
  const std::deque<Entry>& all() const { return entries_; }
  std::span<const Entry* const> Reaching(uint64_t key) const;
  uint64_t last_serial() const { return last_serial_; }

 private:
  std::vector<NewBlast> Choose(int layer, const std::vector<NewBlast>& offered) const;
  void Keep(int layer, const NewBlast& made);

  const StreamSettings& settings_;
  std::deque<Entry> entries_;
  absl::flat_hash_map<uint64_t, std::vector<const Entry*>> by_tile_;
  uint64_t last_serial_ = 0;
};

// Which of them one client has had.
class SentBlasts {
 public:
  // Adds those that reach a tile, come after the serial `seen`, and last until `from_tick`.
  void AddTo(FrameWriter& frame, const RecentBlasts& blasts, uint64_t key, uint64_t seen,
             uint64_t from_tick);

 private:
  absl::flat_hash_set<uint64_t> serials_;
};

}  // namespace leeward
