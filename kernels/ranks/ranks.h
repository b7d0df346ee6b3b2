// The processes that share a world, and what they work out together. docs/ranks.md has the design.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <absl/status/status.h>

#include "kernels/ranks/wire.h"

namespace leeward {

// One thread at a time. Unless noted, all ranks must make the same calls in the same order. A rank
// that is kept waiting for too long ends the job.
class Ranks {
 public:
  static constexpr double kForEver = std::numeric_limits<double>::infinity();
  // Hears why the job is about to end.
  using Complain = std::function<void(const std::string&)>;

  Ranks(std::unique_ptr<Wire> wire, Complain complain)
      : wire_(std::move(wire)), seat_(wire_->seat()), complain_(std::move(complain)) {}

  // These involve no other rank.
  const Wire::Seat& seat() const { return seat_; }
  int rank() const { return seat_.rank; }
  int size() const { return seat_.size; }
  bool leads() const { return seat_.rank == 0; }
  double waited_s() const { return waited_s_; }
  void set_patience_s(double seconds) { patience_s_ = seconds; }
  [[noreturn]] void Fail(const std::string& why);

  // NaN counts as infinity.
  double Max(double value);
  bool Any(bool condition) { return Max(condition ? 1 : 0) > 0; }
  // In the order of the ranks, so that all get the same bits.
  double Sum(double value);
  bool FromLeader(bool value);
  std::string FromLeader(std::string text);
  // The error of the first rank that has one.
  absl::Status Agree(const absl::Status& own);
  // The same, after work that a rank may have left early. If the others do not soon follow one that
  // has failed, the job ends with its error.
  absl::Status Conclude(const absl::Status& own);

  // `out` has a list for each rank. The result has the list from each.
  template <class T>
  std::vector<std::vector<T>> Trade(const std::vector<std::vector<T>>& out) {
    return TradeSpans(std::vector<std::span<const T>>(out.begin(), out.end()));
  }
  // All ranks' lists, one after another.
  template <class T>
  std::vector<T> Join(const std::vector<T>& own) {
    std::vector<T> all;
    for (const std::vector<T>& part : TradeSpans(std::vector<std::span<const T>>(size(), own)))
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  // Only the named peers take part. Every transfer must be waited for.
  std::unique_ptr<Wire::Transfer> Start(std::span<const Wire::Outgoing> out,
                                        std::span<const Wire::Incoming> in) {
    return wire_->Swap(out, in);
  }
  void Wait(Wire::Transfer& transfer);

 private:
  template <class T>
  std::vector<std::vector<T>> TradeSpans(const std::vector<std::span<const T>>& out) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<int64_t> sizes(size()), coming(size());
    for (int peer = 0; peer < size(); ++peer) sizes[peer] = std::ssize(out[peer]);
    Meet(*wire_->AllToAll(sizes, coming));
    std::vector<std::vector<T>> in(size());
    std::vector<Wire::Outgoing> sent;
    std::vector<Wire::Incoming> received;
    for (int peer = 0; peer < size(); ++peer) {
      in[peer].resize(coming[peer]);
      sent.push_back({peer, std::as_bytes(out[peer])});
      received.push_back({peer, std::as_writable_bytes(std::span(in[peer]))});
    }
    Wait(*Start(sent, received));
    return in;
  }

  // For a small transfer, which the others may be long in joining.
  void Meet(Wire::Transfer& transfer);
  void Poll(Wire::Transfer& transfer, double busy_s, double patience_s, const std::string& failure);

  const std::unique_ptr<Wire> wire_;
  const Wire::Seat seat_;
  const Complain complain_;
  double patience_s_ = kForEver;
  double waited_s_ = 0;
};

// How a layer's solver takes part in a job.
struct Team {
  Ranks* ranks = nullptr;  // Null if the layer is whole.
  // Only rank 0 reads the cells for tiles and samples. It does so within this, while the other
  // ranks lend theirs.
  std::function<void(const std::function<void()>& read)> borrow = [](const auto& read) { read(); };

  bool leads() const { return ranks == nullptr || ranks->leads(); }
  bool FromLeader(bool value) const { return ranks != nullptr ? ranks->FromLeader(value) : value; }
  absl::Status Agree(const absl::Status& own) const {
    return ranks != nullptr ? ranks->Agree(own) : own;
  }
};

}  // namespace leeward
