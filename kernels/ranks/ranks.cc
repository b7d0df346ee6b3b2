#include "kernels/ranks/ranks.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <thread>

#include <absl/strings/str_format.h>

namespace leeward {
namespace {

// MPI's own waits spin, and would keep a core busy between ticks. These sleep after so long. A
// large message moves only while both ends ask after it.
constexpr double kBusyForMeetingS = 500e-6, kBusyForParcelsS = 0.05;
constexpr double kLongestSleepS = 500e-6;
constexpr double kConcludeS = 10;

}  // namespace

void Ranks::Fail(const std::string& why) {
  complain_(absl::StrFormat("rank %d ends the job: %s", rank(), why));
  wire_->Abort();
  std::abort();
}

void Ranks::Poll(Wire::Transfer& transfer, double busy_s, double patience_s,
                 const std::string& failure) {
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  const auto waited_s = [&] { return Seconds(std::chrono::steady_clock::now() - start).count(); };
  while (!transfer.Done()) {
    const double so_far_s = waited_s();
    if (so_far_s > patience_s) {
      Fail(!failure.empty()
               ? failure
               : absl::StrFormat("another rank has not answered in %g s (--rank-timeout-s)",
                                 patience_s));
    }
    if (so_far_s < busy_s) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(Seconds(std::min(so_far_s / 32, kLongestSleepS)));
    }
  }
  waited_s_ += waited_s();
}

void Ranks::Wait(Wire::Transfer& transfer) { Poll(transfer, kBusyForParcelsS, patience_s_, {}); }
void Ranks::Meet(Wire::Transfer& transfer) { Poll(transfer, kBusyForMeetingS, patience_s_, {}); }

double Ranks::Max(double value) {
  if (std::isnan(value)) value = kForEver;
  Meet(*wire_->Max(value));
  return value;
}

double Ranks::Sum(double value) {
  const std::vector<double> all = Join(std::vector{value});
  return std::accumulate(all.begin(), all.end(), 0.0);
}

bool Ranks::FromLeader(bool value) {
  Meet(*wire_->Broadcast(std::as_writable_bytes(std::span(&value, 1))));
  return value;
}

std::string Ranks::FromLeader(std::string text) {
  size_t length = text.size();
  Meet(*wire_->Broadcast(std::as_writable_bytes(std::span(&length, 1))));
  text.resize(length);
  Wait(*wire_->Broadcast(std::as_writable_bytes(std::span(text))));
  return text;
}

absl::Status Ranks::Agree(const absl::Status& own) {
  if (!Any(!own.ok())) return own;
  // Its code, then its message.
  std::vector<char> text(own.message().begin(), own.message().end());
  text.insert(text.begin(), static_cast<char>(own.code()));
  const std::vector<std::vector<char>> all = Trade(std::vector(size(), text));
  const auto first = std::ranges::find_if(all, [](const auto& each) { return each[0] != 0; });
  const std::string prefix =
      first == all.begin() ? "" : absl::StrFormat("on rank %d, ", first - all.begin());
  return {static_cast<absl::StatusCode>((*first)[0]),
          prefix + std::string(first->begin() + 1, first->end())};
}

absl::Status Ranks::Conclude(const absl::Status& own) {
  Poll(*wire_->Meet(), kBusyForMeetingS, own.ok() ? patience_s_ : kConcludeS,
       std::string(own.message()));
  return Agree(own);
}

}  // namespace leeward
