// What all layers' tiles are made of. A coder keeps a tile's versions, with the members of a
// FlowEncoder. On a server it is fed by the simulation, and on a relay by the server's payloads.
#pragma once

#include <map>
#include <utility>

#include <absl/status/statusor.h>

#include "server/stream/tile_source.h"

namespace leeward {

class CapturedTile : public Tile {
 public:
  // On the simulation's thread.
  virtual void Capture() = 0;
};

// A relay's copy of a tile, which encodes the same bytes.
class Mirror : public Versions {
 public:
  // Takes the payload that makes that version: first the whole tile, and then differences. After an
  // error it is of no use.
  virtual absl::Status Follow(std::string_view payload, TileVersion version) = 0;
};

template <class Base, class Coder>
class Coded : public Base {
 public:
  template <class... Arguments>
  explicit Coded(Arguments&&... arguments) : coder_(std::forward<Arguments>(arguments)...) {}

  TileVersion version() const final { return coder_.version(); }
  TileVersion After(TileVersion from) const final { return coder_.After(from); }
  std::string EncodeWhole() const final { return coder_.EncodeWhole(); }
  std::string EncodeDifference(TileVersion from, TileVersion to) const final {
    return coder_.EncodeDifference(from, to);
  }

 protected:
  Coder coder_;
};

template <class Coder>
class MirrorOf final : public Coded<Mirror, Coder> {
 public:
  using Coded<Mirror, Coder>::Coded;
  absl::Status Follow(std::string_view payload, TileVersion version) override {
    return this->coder_.Follow(payload, version);
  }
};

// For a small tile that is always sent whole.
class WholeCoder {
 public:
  // Returns whether it is new.
  bool Update(std::string_view payload, TileVersion now) {
    if (payload.empty() || payload == bytes_) return false;
    bytes_ = payload;
    version_ = now;
    return true;
  }
  absl::Status Follow(std::string_view payload, TileVersion version) {
    bytes_ = payload;
    version_ = version;
    return absl::OkStatus();
  }
  TileVersion version() const { return version_; }
  static TileVersion After(TileVersion /*from*/) { return 0; }
  std::string EncodeWhole() const { return bytes_; }
  std::string EncodeDifference(TileVersion /*from*/, TileVersion /*to*/) const { return bytes_; }

 private:
  std::string bytes_;
  TileVersion version_ = 0;
};

// It keeps its last few states, so that a client which has missed some still gets a difference. A
// State has `Apply(payload)`, and `Encode(before)`, which is whole if that is null.
template <class State>
class HistoryCoder {
 public:
  // `blank` is what the first payload is applied to.
  explicit HistoryCoder(State blank = State()) : blank_(std::move(blank)) {}

  const State* newest() const { return history_.empty() ? nullptr : &history_.rbegin()->second; }
  // Returns whether it is new.
  bool Update(State state, TileVersion now) {
    if (newest() != nullptr && state == *newest()) return false;
    Keep(std::move(state), now);
    return true;
  }
  absl::Status Follow(std::string_view payload, TileVersion version) {
    State state = newest() != nullptr ? *newest() : blank_;
    absl::Status status = state.Apply(payload);
    if (status.ok()) Keep(std::move(state), version);
    return status;
  }

  TileVersion version() const { return history_.empty() ? 0 : history_.rbegin()->first; }
  TileVersion After(TileVersion from) const {
    const auto found = history_.find(from);
    return found != history_.end() && from != version() ? std::next(found)->first : 0;
  }
  std::string EncodeWhole() const { return newest()->Encode(nullptr); }
  std::string EncodeDifference(TileVersion from, TileVersion to) const {
    return history_.at(to).Encode(&history_.at(from));
  }

 private:
  static constexpr size_t kKept = 6;

  void Keep(State state, TileVersion now) {
    history_.insert_or_assign(now, std::move(state));
    if (history_.size() > kKept) history_.erase(history_.begin());
  }

  State blank_;
  std::map<TileVersion, State> history_;
};

// Reads a payload that is one byte of header and a message.
template <class Message>
absl::StatusOr<Message> OpenPayload(std::string_view payload, char header) {
  Message message;
  if (payload.starts_with(header) &&
      message.ParseFromArray(payload.data() + 1, static_cast<int>(payload.size() - 1)))
    return message;
  return absl::DataLossError("a tile cannot be read; run the relay and its server at one version");
}

}  // namespace leeward
