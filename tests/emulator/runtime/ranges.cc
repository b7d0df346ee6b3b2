#include "tests/emulator/runtime/ranges.h"

#include <absl/strings/str_format.h>

#include "tests/emulator/findings.h"

namespace leeward::emulator {

Range::Range(const void* start, size_t bytes, const char* verb, const char* where)
    : region_(GetMemory().Find(AddressOf(start))),
      offset_(AddressOf(start) - region_.begin),
      bytes_(bytes),
      where_(where) {
  if (region_.Holds(AddressOf(start), bytes)) {
    data_ = region_.data + offset_;
  } else {
    region_ = {};
    GetMemory().ReportBadRange(AddressOf(start), bytes, verb, where);
  }
}

void Range::CheckWritten() const {
  if (region_.shadow == nullptr) return;
  const size_t unwritten = region_.shadow->FindUnwritten(offset_, bytes_);
  if (unwritten == offset_ + bytes_) return;
  Report("a read of unwritten memory", absl::StrFormat("%s of %d bytes", where_, bytes_),
         absl::StrFormat("at offset %d of %d", unwritten, region_.bytes));
}

void Range::MarkWritten() const {
  if (region_.shadow != nullptr) region_.shadow->MarkWritten(offset_, bytes_);
}

void Range::MarkCopied(const Range& source) const {
  if (region_.shadow != nullptr && source.region_.shadow != nullptr) {
    region_.shadow->CopyWritten(offset_, *source.region_.shadow, source.offset_, bytes_);
  } else {
    MarkWritten();
  }
}

}  // namespace leeward::emulator
