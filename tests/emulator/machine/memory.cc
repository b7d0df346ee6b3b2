#include "tests/emulator/machine/memory.h"

#include <cstring>

#include <absl/strings/str_format.h>

#include "tests/emulator/findings.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {

Memory::Bytes Memory::AllocateBytes(uint64_t bytes) {
  constexpr uint64_t kAlignment = 256;
  Bytes data(static_cast<std::byte*>(
      std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment)));
  if (data == nullptr) Stop(absl::StrFormat("the host has no room for %d bytes", bytes));
  std::memset(data.get(), kUnwrittenByte, bytes);
  return data;
}

uint64_t Memory::Add(uint64_t bytes) {
  if (allocation_count_ >> kNumberBits != 0) Stop("the program has made too many allocations");
  // It starts in the middle of its addresses, so that an underrun is blamed on it too.
  const uint64_t begin =
      StartOf(Space::kDevice) | allocation_count_ << kOffsetBits | uint64_t{1} << (kOffsetBits - 1);
  allocations_[allocation_count_++] = new Allocation{.begin = begin, .bytes = bytes};
  return begin;
}

uint64_t Memory::Reserve(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > GetSettings().memory_bytes - used_bytes_ || bytes >> (kOffsetBits - 1) != 0) return 0;
  used_bytes_ += bytes;
  return Add(bytes);
}

bool Memory::Release(uint64_t address) {
  const std::lock_guard lock(mutex_);
  Allocation* const allocation = allocations_[NumberOf(address)];
  if (allocation == nullptr || allocation->begin != address || allocation->released) return false;
  allocation->released = true;
  used_bytes_ -= allocation->bytes;
  return true;
}

void Memory::Open(uint64_t address) {
  Allocation& allocation = *allocations_[NumberOf(address)];
  if (allocation.closed) return;
  allocation.data = AllocateBytes(allocation.bytes);
  if (GetSettings().checks) allocation.shadow = std::make_unique<Shadow>(allocation.bytes, false);
  allocation.region = {address, allocation.bytes, allocation.data.get(), allocation.shadow.get()};
}

void Memory::Close(uint64_t address) {
  Allocation& allocation = *allocations_[NumberOf(address)];
  allocation.closed = true;
  allocation.region = {};
  allocation.data.reset();
  allocation.shadow.reset();
}

Region Memory::AddVariable(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const uint64_t address = Add(bytes);
  Allocation& allocation = *allocations_[NumberOf(address)];
  allocation.released = true;
  Open(address);
  std::memset(allocation.data.get(), 0, bytes);
  if (allocation.shadow) allocation.shadow->MarkWritten(0, bytes);
  return allocation.region;
}

uint64_t Memory::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return GetSettings().memory_bytes - used_bytes_;
}

void* Memory::AllocatePinned(uint64_t bytes) {
  Bytes data = AllocateBytes(bytes);
  void* const pointer = data.get();
  const std::lock_guard lock(mutex_);
  pinned_[AddressOf(pointer)] = {bytes, std::move(data)};
  return pointer;
}

bool Memory::FreePinned(void* pointer) {
  const std::lock_guard lock(mutex_);
  return pinned_.erase(AddressOf(pointer)) != 0;
}

Region Memory::FindPinned(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto after = pinned_.upper_bound(address);
  if (after == pinned_.begin()) return {};
  const auto& [begin, pinned] = *std::prev(after);
  if (address - begin > pinned.bytes) return {};
  return {begin, pinned.bytes, pinned.data.get()};
}

void Memory::ReportBadRange(uint64_t address, uint64_t bytes, const std::string& verb,
                            const std::string& where) const {
  const Allocation* const allocation =
      SpaceOf(address) == Space::kDevice ? allocations_[NumberOf(address)] : nullptr;
  const Region region =
      allocation != nullptr ? Region{allocation->begin, allocation->bytes} : FindPinned(address);
  if (region.begin == 0) {
    ReportFault(Fault::kIllegalAddress, verb + " of what is not a device address", where,
                absl::StrFormat("%#x", address));
    return;
  }
  const char* problem = " out of bounds";
  if (allocation != nullptr && allocation->data == nullptr) {
    problem = allocation->closed ? " after free" : " before another stream has allocated it";
  }
  ReportFault(Fault::kIllegalAddress, verb + problem, where,
              absl::StrFormat("%d bytes at offset %d of %d", bytes,
                              static_cast<int64_t>(address - region.begin), region.bytes));
}

void Memory::ForgetStamps() {
  const std::lock_guard lock(mutex_);
  for (uint64_t number = 0; number < allocation_count_; ++number) {
    if (allocations_[number]->shadow) allocations_[number]->shadow->ForgetStamps();
  }
}

Memory& GetMemory() {
  static auto* const memory = new Memory;
  return *memory;
}

}  // namespace leeward::emulator
