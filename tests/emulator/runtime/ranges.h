// Checked ranges of memory, for work other than kernels: copies, memsets and transforms.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/emulator/machine/memory.h"

namespace leeward::emulator {

// Only for the thread that is running the card's work.
class Range {
 public:
  // Of device or pinned memory. It reports a bad one, whose data() is then null.
  Range(const void* start, size_t bytes, const char* verb, const char* where);

  std::byte* data() const { return data_; }
  void CheckWritten() const;
  void MarkWritten() const;
  // Each byte is written if its source was.
  void MarkCopied(const Range& source) const;

 private:
  Region region_;
  size_t offset_, bytes_;
  const char* where_;
  std::byte* data_ = nullptr;
};

}  // namespace leeward::emulator
