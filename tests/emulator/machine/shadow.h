// Finds races, and reads of what was never written.
//
// A launch's blocks run one after another. Each thread has a stamp, and takes a later one at every
// barrier or fence. Memory remembers the stamps of its last writer and of one reader, and comparing
// them with a thread's own tells whether anything orders the two accesses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/emulator/machine/program.h"

namespace leeward::emulator {

// Even, so that a reader's has a bit to spare.
using Stamp = int32_t;

class Clock {
 public:
  // Whether the stamps are running out. Then every shadow must forget its own, and the clock
  // rewind.
  bool late() const { return now_ > (1 << 29); }
  void Rewind() { now_ = kFirst; }

  void StartLaunch();
  void StartBlock(int warps);
  void PassBarrier();
  void SyncWarp(int warp);
  // Publishes what the warp has done, and what its block did before the last barrier.
  void Fence(int warp);
  // From now on the block sees what has been published.
  void Acquire() { acquired_ = true; }

  Stamp StampOf(int warp, int lane) const { return warp_stamps_[warp] + 2 * lane; }

 private:
  friend class Shadow;

  static constexpr Stamp kWarpSpan = 2 * kLanes;
  static constexpr Stamp kFirst = kWarpSpan;

  // The stamps that a warp took at once.
  struct Span {
    uint8_t warp;
    bool published;
  };
  size_t SpanOf(Stamp stamp) const { return (stamp - launch_start_) / kWarpSpan; }
  // For a stamp of this launch, other than those from before the block's last barrier.
  bool Precedes(Stamp stamp, int warp) const;

  Stamp now_ = kFirst;
  Stamp launch_start_ = 0, block_start_ = 0, barrier_passed_ = 0, published_until_ = 0;
  bool acquired_ = false;
  std::vector<Stamp> warp_stamps_;
  std::vector<Span> spans_;
};

struct Access {
  bool reads = false, writes = false;
  // Atomic, volatile or the like. Two such accesses never race.
  bool strong = false;
};

enum class Hazard { kNone, kUnwritten, kReadAfterWrite, kWriteAfterRead, kWriteAfterWrite };

class Shadow {
 public:
  // Shared memory is each block's own, and CUB reads parts of it that it has not written.
  Shadow(size_t bytes, bool shared);

  Hazard Touch(const Clock& clock, int warp, int lane, size_t offset, size_t bytes, Access access);
  // The same for a whole warp, each of whose lanes touches the `bytes` after the last one's. Unless
  // that is plainly harmless, it does nothing and returns false.
  bool TouchRun(const Clock& clock, int warp, size_t offset, size_t bytes, Access access);
  // For plain reads anywhere. Unless they are plainly harmless it returns false, and Touch must
  // follow.
  bool ReadAt(const Clock& clock, int warp, LaneMask lanes, const Row& offsets, size_t bytes);

  // These are for copies, between launches.
  void MarkWritten(size_t offset, size_t bytes);
  void CopyWritten(size_t offset, const Shadow& from, size_t from_offset, size_t bytes);
  // The offset of the first unwritten byte of the range, or its end.
  size_t FindUnwritten(size_t offset, size_t bytes) const;
  void ForgetStamps();

 private:
  static constexpr Stamp kNever = 0, kLongAgo = 2;
  static constexpr Stamp kOthersToo = 1;

  // Tells which stamps nothing but a closer look can order with the running thread's.
  struct Window {
    Stamp start, block_start, barrier_passed;
    bool Holds(Stamp stamp) const {
      return (stamp >= barrier_passed) | ((stamp >= start) & (stamp < block_start));
    }
    // A reader that is still in the window stays, since a writer may race with it alone.
    Stamp NextReader(Stamp reader, Stamp own) const {
      return Holds(reader) ? reader | (reader != own ? kOthersToo : 0) : own;
    }
  };
  Window WindowOf(const Clock& clock) const {
    return {shared_ ? clock.block_start_ : clock.launch_start_, clock.block_start_,
            clock.barrier_passed_};
  }
  // A cell is a word, until something touches part of one. From then on it is a byte.
  void FitCells(size_t offset, size_t bytes) {
    if (cell_shift_ != 0 && (offset | bytes) % 4 != 0) SplitCells();
  }
  void SplitCells();

  bool shared_;
  int cell_shift_ = 2;
  std::vector<Stamp> writers_, readers_;
};

inline Hazard Shadow::Touch(const Clock& clock, int warp, int lane, size_t offset, size_t bytes,
                            Access access) {
  FitCells(offset, bytes);
  const Window window = WindowOf(clock);
  const Stamp own = clock.StampOf(warp, lane);
  const auto races = [&](Stamp other) {
    return window.Holds(other) && other != own && !clock.Precedes(other, warp);
  };
  Hazard hazard = Hazard::kNone;
  for (size_t cell = offset >> cell_shift_; cell < (offset + bytes) >> cell_shift_; ++cell) {
    Stamp &writer = writers_[cell], &reader = readers_[cell];
    if (access.reads && writer == kNever) hazard = Hazard::kUnwritten;
    if (races(writer)) hazard = access.writes ? Hazard::kWriteAfterWrite : Hazard::kReadAfterWrite;
    if (access.writes) {
      if (races(reader)) hazard = Hazard::kWriteAfterRead;
      writer = access.strong ? kLongAgo : own;
    } else if (!access.strong) {
      reader = window.NextReader(reader, own);
    }
  }
  return hazard;
}

}  // namespace leeward::emulator
