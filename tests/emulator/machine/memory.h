// The card's memory, and the host's pinned memory.
//
// A device address is one that no host can map, so the host faults on it. Its upper bits number
// its allocation, and no number is used twice. So an overrun never lands in another allocation, and
// a freed address stays bad.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "tests/emulator/machine/shadow.h"

namespace leeward::emulator {

// The top four bits of an address say which memory it is in.
enum class Space : uint64_t { kHost = 0, kDevice = 4, kShared = 5, kLocal = 6, kParameters = 7 };
constexpr Space SpaceOf(uint64_t address) { return static_cast<Space>(address >> 60); }
constexpr uint64_t StartOf(Space space) { return static_cast<uint64_t>(space) << 60; }
inline uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// Fresh memory is filled with it, which makes NaNs.
inline constexpr int kUnwrittenByte = 0xff;

// A range of addresses, and what holds their contents.
struct Region {
  uint64_t begin = 0, bytes = 0;
  std::byte* data = nullptr;
  Shadow* shadow = nullptr;

  bool Holds(uint64_t address, uint64_t count) const {
    return count <= bytes && address - begin <= bytes - count;
  }
  std::byte* At(uint64_t address) const { return data + (address - begin); }
};

// Any thread may reserve and release. The rest is for the one that is running the card's work.
class Memory {
 public:
  // An allocation has its address at once, but can be used only between Open and Close, which take
  // their turns in a stream. 0 if there is no room.
  uint64_t Reserve(uint64_t bytes);
  // Gives its room back. False unless that is the start of an allocation that still has room.
  bool Release(uint64_t address);
  void Open(uint64_t address);
  void Close(uint64_t address);
  // For a module's variable: open at once, written, and outside the card's limit.
  Region AddVariable(uint64_t bytes);
  uint64_t free_bytes() const;

  void* AllocatePinned(uint64_t bytes);
  bool FreePinned(void* pointer);

  // The open or pinned allocation that the address is in or near. Empty if there is none.
  Region Find(uint64_t address) const {
    if (SpaceOf(address) != Space::kDevice) return FindPinned(address);
    const Region* const region = FindOnDevice(address);
    return region != nullptr ? *region : Region{};
  }
  const Region* FindOnDevice(uint64_t address) const {
    const Allocation* const allocation = allocations_[NumberOf(address)];
    return allocation != nullptr ? &allocation->region : nullptr;
  }
  // Reports why Find(address) does not hold the range.
  void ReportBadRange(uint64_t address, uint64_t bytes, const std::string& verb,
                      const std::string& where) const;
  void ForgetStamps();

 private:
  static constexpr int kOffsetBits = 37, kNumberBits = 60 - kOffsetBits;
  static uint64_t NumberOf(uint64_t address) { return address << 4 >> (4 + kOffsetBits); }

  struct FreeBytes {
    void operator()(void* data) const { std::free(data); }
  };
  using Bytes = std::unique_ptr<std::byte, FreeBytes>;
  static Bytes AllocateBytes(uint64_t bytes);

  struct Allocation {
    uint64_t begin = 0, bytes = 0;
    bool released = false, closed = false;
    Region region;  // Empty unless it is open.
    Bytes data;
    std::unique_ptr<Shadow> shadow;
  };
  struct Pinned {
    uint64_t bytes;
    Bytes data;
  };

  uint64_t Add(uint64_t bytes);
  Region FindPinned(uint64_t address) const;

  mutable std::mutex mutex_;
  // It never moves, so kernels read it with no lock. Pages that are never touched cost nothing.
  Allocation** const allocations_ =
      static_cast<Allocation**>(std::calloc(size_t{1} << kNumberBits, sizeof(void*)));
  uint64_t allocation_count_ = 0, used_bytes_ = 0;
  std::map<uint64_t, Pinned> pinned_;
};

Memory& GetMemory();

}  // namespace leeward::emulator
