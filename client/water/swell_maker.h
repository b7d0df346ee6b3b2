// Keeps the swell's frames ready, from a second ago to a second ahead.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/cache/published.h"
#include "client/water/water_snapshot.h"

namespace leeward {

class SwellMaker {
 public:
  // It follows the sea of these snapshots, which must outlive it.
  explicit SwellMaker(const Published<WaterSnapshot>& water) : water_(water) {}
  ~SwellMaker();

  // Calls Refresh from a thread of its own from now on, also while no frames arrive.
  void Start();
  // While it is off, it makes nothing and holds no memory. Safe on any thread.
  void set_on(bool on) { on_ = on; }
  // Makes what is missing. One thread at a time.
  void Refresh(double local_s);

  const Published<SwellWindow>& window() const { return window_; }

 private:
  const Published<WaterSnapshot>& water_;
  std::unique_ptr<Synthesizer> synthesizer_;
  SwellWindow held_;
  Published<SwellWindow> window_;

  std::atomic<bool> on_ = true, stopping_ = false;
  std::mutex mutex_;
  std::condition_variable stop_;
  std::thread thread_;
};

}  // namespace leeward
