#include "tests/emulator/machine/shadow.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "tests/emulator/findings.h"

namespace leeward::emulator {

void Clock::StartLaunch() {
  launch_start_ = now_;
  spans_.clear();
}

void Clock::StartBlock(int warps) {
  block_start_ = published_until_ = now_;
  acquired_ = false;
  warp_stamps_.resize(warps);
  PassBarrier();
}

void Clock::PassBarrier() {
  barrier_passed_ = now_;
  for (size_t warp = 0; warp < warp_stamps_.size(); ++warp) SyncWarp(static_cast<int>(warp));
}

void Clock::SyncWarp(int warp) {
  if (now_ > std::numeric_limits<Stamp>::max() - kWarpSpan) {
    Stop("a launch is too long to check for races: set LEEWARD_EMULATOR_CHECKS=off");
  }
  warp_stamps_[warp] = now_;
  spans_.push_back({static_cast<uint8_t>(warp), false});
  now_ += kWarpSpan;
}

void Clock::Fence(int warp) {
  for (size_t span = SpanOf(published_until_); span < spans_.size(); ++span) {
    spans_[span].published |= span < SpanOf(barrier_passed_) || spans_[span].warp == warp;
  }
  published_until_ = barrier_passed_;
  SyncWarp(warp);
}

bool Clock::Precedes(Stamp stamp, int warp) const {
  const Span& span = spans_[SpanOf(stamp)];
  if (span.published && acquired_) return true;
  return stamp >= barrier_passed_ && span.warp == warp && stamp < warp_stamps_[warp];
}

Shadow::Shadow(size_t bytes, bool shared)
    : shared_(shared),
      writers_((bytes + 3) / 4, shared ? kLongAgo : kNever),
      readers_(writers_.size(), kNever) {}

bool Shadow::TouchRun(const Clock& clock, int warp, size_t offset, size_t bytes, Access access) {
  if (access.strong) return false;
  FitCells(offset, bytes);
  const Window window = WindowOf(clock);
  const Stamp first = clock.StampOf(warp, 0);
  const int lane_shift = std::countr_zero(bytes) - cell_shift_;
  const int cells = kLanes << lane_shift;
  const auto own = [&](int cell) { return first + 2 * (cell >> lane_shift); };
  Stamp* const writers = &writers_[offset >> cell_shift_];
  Stamp* const readers = &readers_[offset >> cell_shift_];
  int doubts = 0;
  if (access.writes) {
    for (int cell = 0; cell < cells; ++cell) {
      doubts |= (window.Holds(writers[cell]) & (writers[cell] != own(cell))) |
                (window.Holds(readers[cell]) & (readers[cell] != own(cell)));
    }
    if (doubts != 0) return false;
    for (int cell = 0; cell < cells; ++cell) writers[cell] = own(cell);
  } else {
    for (int cell = 0; cell < cells; ++cell) {
      doubts |=
          (window.Holds(writers[cell]) & (writers[cell] != own(cell))) | (writers[cell] == kNever);
    }
    if (doubts != 0) return false;
    for (int cell = 0; cell < cells; ++cell) {
      readers[cell] = window.NextReader(readers[cell], own(cell));
    }
  }
  return true;
}

bool Shadow::ReadAt(const Clock& clock, int warp, LaneMask lanes, const Row& offsets,
                    size_t bytes) {
  FitCells(0, bytes);
  const Window window = WindowOf(clock);
  const Stamp first = clock.StampOf(warp, 0);
  Row cells;
  for (int lane = 0; lane < kLanes; ++lane) cells.lanes[lane] = offsets.lanes[lane] >> cell_shift_;
  for (size_t part = 0; part < bytes >> cell_shift_; ++part) {
    const Stamp* const writers = &writers_[part];
    Stamp* const readers = &readers_[part];
    alignas(Row) Stamp written[kLanes], read[kLanes];
#pragma GCC unroll 32
    for (int lane = 0; lane < kLanes; ++lane) {
      written[lane] = writers[cells.lanes[lane]];
      read[lane] = readers[cells.lanes[lane]];
    }
    LaneMask doubts = 0, unsettled = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      const Stamp own = first + 2 * lane;
      const LaneMask doubt =
          (window.Holds(written[lane]) & (written[lane] != own)) | (written[lane] == kNever);
      const LaneMask changes = window.NextReader(read[lane], own) != read[lane];
      doubts |= doubt << lane;
      unsettled |= changes << lane;
    }
    if ((doubts & lanes) != 0) return false;
    // One at a time, since lanes may share a cell. Most cells already have several readers.
    for (unsettled &= lanes; unsettled != 0; unsettled &= unsettled - 1) {
      const int lane = std::countr_zero(unsettled);
      Stamp& reader = readers[cells.lanes[lane]];
      reader = window.NextReader(reader, first + 2 * lane);
    }
  }
  return true;
}

void Shadow::MarkWritten(size_t offset, size_t bytes) {
  FitCells(offset, bytes);
  std::fill_n(writers_.data() + (offset >> cell_shift_), bytes >> cell_shift_, kLongAgo);
}

void Shadow::CopyWritten(size_t offset, const Shadow& from, size_t from_offset, size_t bytes) {
  if (from.FindUnwritten(from_offset, bytes) == from_offset + bytes) {
    MarkWritten(offset, bytes);
    return;
  }
  FitCells(offset | from_offset, from.cell_shift_ == 0 ? 1 : bytes);
  for (size_t byte = 0; byte < bytes; byte += size_t{1} << cell_shift_) {
    writers_[(offset + byte) >> cell_shift_] =
        std::min(from.writers_[(from_offset + byte) >> from.cell_shift_], kLongAgo);
  }
}

size_t Shadow::FindUnwritten(size_t offset, size_t bytes) const {
  if (bytes == 0) return offset;
  const Stamp* const end = writers_.data() + ((offset + bytes - 1) >> cell_shift_) + 1;
  const Stamp* const found = std::find(writers_.data() + (offset >> cell_shift_), end, kNever);
  if (found == end) return offset + bytes;
  return std::max(offset, static_cast<size_t>(found - writers_.data()) << cell_shift_);
}

void Shadow::ForgetStamps() {
  for (Stamp& writer : writers_) writer = std::min(writer, kLongAgo);
  std::ranges::fill(readers_, kNever);
}

void Shadow::SplitCells() {
  for (std::vector<Stamp>* stamps : {&writers_, &readers_}) {
    std::vector<Stamp> split(stamps->size() * 4);
    for (size_t byte = 0; byte < split.size(); ++byte) split[byte] = (*stamps)[byte / 4];
    *stamps = std::move(split);
  }
  cell_shift_ = 0;
}

}  // namespace leeward::emulator
