#include "client/water/swell_maker.h"

#include <algorithm>
#include <numeric>

namespace leeward {
namespace {

// A second on each side, with room for the default sample time's trail and for the thread's pause.
constexpr double kBackS = 1.2, kAheadS = 1.05;
constexpr std::chrono::milliseconds kPause(40);

}  // namespace

SwellMaker::~SwellMaker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  stop_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void SwellMaker::Start() {
  if (thread_.joinable()) return;
  thread_ = std::thread([this] {
    for (std::unique_lock lock(mutex_); !stopping_;
         stop_.wait_for(lock, kPause, [this] { return stopping_.load(); })) {
      lock.unlock();
      try {
        Refresh(LocalSeconds());
      } catch (const std::bad_alloc&) {
        // Queries say that their waves are stale, until there is memory again.
        synthesizer_.reset();
      }
      lock.lock();
    }
  });
}

void SwellMaker::Refresh(double local_s) {
  // Copied, since the frames' thread would wait for a reader that stays.
  const auto [world, sea, now_s, delay_s] = [&] {
    const Published<WaterSnapshot>::Reader water(water_);
    return std::tuple(water->world, on_ ? water->sea : nullptr, water->clock.At(local_s),
                      water->clock.jitter_delay_s());
  }();
  if (synthesizer_ && (sea == nullptr || synthesizer_->waves().params() != world->ocean)) {
    synthesizer_.reset();
    // Twice, to empty both of its sides.
    for (int side = 0; side < 2; ++side) window_.Publish(held_ = {});
  }
  if (sea == nullptr) return;
  if (!synthesizer_)
    synthesizer_ = MakeHostSynthesizer(Waves(world->ocean, kShortestSwellM), ocean::kMotionFields);

  SwellWindow next{SwellFrame::IndexAt(now_s - delay_s - kBackS)};
  std::vector<int64_t> missing;
  for (int64_t index = next.first; index <= SwellFrame::IndexAt(now_s + kAheadS) + 1; ++index) {
    const SwellFrame* const known = held_.Find(index);
    next.frames.push_back(known != nullptr ? held_.frames[index - held_.first] : nullptr);
    if (known == nullptr || known->moment != SwellFrame::MomentOf(*sea, index))
      missing.push_back(index);
  }
  held_ = std::move(next);
  std::ranges::sort(missing, {}, [now = SwellFrame::IndexAt(now_s)](int64_t index) {
    return std::abs(index - now);
  });
  for (const int64_t index : missing) {
    if (stopping_) return;
    // The host's synthesis cannot fail.
    held_.frames[index - held_.first] =
        *MakeSwellFrame(*synthesizer_, SwellFrame::MomentOf(*sea, index));
    window_.Publish(held_);
  }
}

}  // namespace leeward
