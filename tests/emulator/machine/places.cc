#include "tests/emulator/machine/places.h"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

using Pattern = Places::Pattern;

// Eight lanes of 32 bits, and four of 64.
using Words = uint32_t __attribute__((vector_size(32)));
using Addresses = uint64_t __attribute__((vector_size(32)));
constexpr int kWidth = 8;

bool AllZero(Words words) {
#ifdef __AVX__
  return _mm256_testz_si256(__m256i(words), __m256i(words)) != 0;
#else
  const auto pairs = Addresses(words);
  return (pairs[0] | pairs[1] | pairs[2] | pairs[3]) == 0;
#endif
}

class Locator {
 public:
  Locator(const Instruction& instruction, Warp& warp, uint64_t bytes)
      : instruction_(instruction),
        warp_(warp),
        block_(*warp.block),
        registers_(warp.Lanes<uint64_t>(instruction.operands[instruction.outputs])),
        bytes_(bytes),
        access_{(instruction.mode & kReads) != 0, (instruction.mode & kWrites) != 0,
                (instruction.mode & kStrong) != 0} {}

  // Null unless every active lane's access is aligned, and in the first one's region.
  const Region* LocateInOneRegion(Places& places) const {
    const int first_lane = std::countr_zero(warp_.active);
    const uint64_t first = AddressAt(first_lane);
    const Space space = SpaceOf(first);
    const Region* region = nullptr;
    if (space == Space::kDevice) region = block_.memory->FindOnDevice(first);
    if (space == Space::kShared) region = &block_.shared;
    if (space == Space::kParameters && !access_.writes) region = &block_.parameters;
    if (region == nullptr || !region->Holds(first, bytes_)) return nullptr;
    const uint64_t offset = first - region->begin;
    if (!FindOffsets(offset - registers_[first_lane], offset, region->bytes - bytes_, places)) {
      return nullptr;
    }
    places.base = region->data + (places.pattern == Pattern::kOffsets ? 0 : offset);
    return region;
  }

  void Check(const Region& region, const Places& places) const {
    Shadow& shadow = *region.shadow;
    const Clock& clock = *block_.clock;
    LaneMask lanes = warp_.active;
    if (places.pattern == Pattern::kSame) {
      // A third lane would find nothing that two do not.
      const LaneMask but_first = lanes & (lanes - 1);
      lanes &= ~(but_first & (but_first - 1));
    } else if (places.pattern == Pattern::kRun) {
      if (shadow.TouchRun(clock, warp_.number, places.offsets.lanes[0], bytes_, access_)) return;
    } else if (!access_.writes && !access_.strong) {
      if (shadow.ReadAt(clock, warp_.number, lanes, places.offsets, bytes_)) return;
    }
    ForEachLane(lanes, [&](int lane) { Touch(region, places.offsets.lanes[lane], lane); });
  }

  void LocateEachLane(Places& places) const {
    places.pattern = Pattern::kPointers;
    places.pointers.fill(Nowhere());
    ForEachLane(warp_.active, [&](int lane) { places.pointers[lane] = LocateLane(lane); });
  }

 private:
  static std::byte* Nowhere() {
    alignas(Row) static thread_local std::byte nowhere[32];
    return nowhere;
  }

  uint64_t AddressAt(int lane) const {
    const uint64_t address = registers_[lane] + instruction_.immediate;
    return (instruction_.mode & kInShared) != 0
               ? StartOf(Space::kShared) + static_cast<uint32_t>(address)
               : address;
  }

  Region RegionOf(uint64_t address, int lane) const {
    const Space space = SpaceOf(address);
    if (space == Space::kShared) return block_.shared;
    if (space == Space::kParameters) return block_.parameters;
    if (space != Space::kLocal) return block_.memory->Find(address);
    const size_t bytes = block_.program->local_bytes;
    return {StartOf(Space::kLocal), bytes, warp_.local + lane * bytes};
  }

  // A lane's offset is its register plus `shift`. False if one is misaligned or past `last`.
  bool FindOffsets(uint64_t shift, uint32_t first, uint64_t last, Places& places) const {
    const auto* const addresses = reinterpret_cast<const Addresses*>(registers_);
    const auto limit = static_cast<uint32_t>(std::min<uint64_t>(last, UINT32_MAX));
    const auto bytes = static_cast<uint32_t>(bytes_);
    Words lanes = {0, 1, 2, 3, 4, 5, 6, 7}, run = first + lanes * bytes;
    Words bad = {}, not_same = {}, not_run = {};
    for (int part = 0; part < kLanes / kWidth; ++part, lanes += kWidth, run += kWidth * bytes) {
      const auto a = Words(addresses[2 * part] + shift), b = Words(addresses[2 * part + 1] + shift);
      const Words active = -(warp_.active >> lanes & 1);
      const Words differs =
          (__builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14) ^ first) & active;
      const Words offsets = differs ^ first;
      bad |= (__builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15) & active) |
             (offsets & (bytes - 1)) | Words(offsets > limit);
      not_same |= differs;
      not_run |= (offsets ^ run) | ~active;
      reinterpret_cast<Words*>(places.offsets.lanes)[part] = offsets;
    }
    places.pattern = AllZero(not_run)    ? Pattern::kRun
                     : AllZero(not_same) ? Pattern::kSame
                                         : Pattern::kOffsets;
    return AllZero(bad);
  }

  std::byte* LocateLane(int lane) const {
    const uint64_t address = AddressAt(lane);
    const Region region = RegionOf(address, lane);
    const Space space = SpaceOf(address);
    if (!region.Holds(address, bytes_) || (address & (bytes_ - 1)) != 0 ||
        (space == Space::kParameters && access_.writes)) {
      ReportAddress(region, address);
      return Nowhere();
    }
    if (region.shadow != nullptr) Touch(region, address - region.begin, lane);
    if (space == Space::kHost && access_.writes) GetCounts().bytes_to_host += bytes_;
    return region.At(address);
  }

  void Touch(const Region& region, uint64_t offset, int lane) const {
    const Hazard hazard =
        region.shadow->Touch(*block_.clock, warp_.number, lane, offset, bytes_, access_);
    if (hazard != Hazard::kNone) ReportHazard(hazard, region, offset, lane);
  }

  [[gnu::cold]] void ReportAddress(const Region& region, uint64_t address) const {
    const std::string verb = access_.writes ? "a write" : "a read";
    const std::string where = warp_.Describe(instruction_);
    const Space space = SpaceOf(address);
    const std::string detail =
        absl::StrFormat("%d bytes at offset %d of %d", bytes_,
                        static_cast<int64_t>(address - region.begin), region.bytes);
    if (region.Holds(address, bytes_) && (address & (bytes_ - 1)) != 0) {
      ReportFault(Fault::kMisalignedAddress, verb + " that is misaligned", where, detail);
    } else if (space == Space::kShared || space == Space::kLocal || space == Space::kParameters) {
      const char* const problem = space == Space::kShared  ? " out of bounds of shared memory"
                                  : space == Space::kLocal ? " out of bounds of local memory"
                                  : access_.writes         ? " to the parameters"
                                                           : " out of bounds of the parameters";
      ReportFault(Fault::kIllegalAddress, verb + problem, where, detail);
    } else {
      block_.memory->ReportBadRange(address, bytes_, verb, where);
    }
  }

  [[gnu::cold]] void ReportHazard(Hazard hazard, const Region& region, uint64_t offset,
                                  int lane) const {
    const char* const what = hazard == Hazard::kUnwritten        ? "a read of unwritten memory"
                             : hazard == Hazard::kReadAfterWrite ? "a race (read after write)"
                             : hazard == Hazard::kWriteAfterRead ? "a race (write after read)"
                                                                 : "a race (write after write)";
    Report(what, warp_.Describe(instruction_),
           absl::StrFormat("thread %d of block %d, at offset %d of %d bytes of %s memory",
                           warp_.number * kLanes + lane, block_.index[0], offset, region.bytes,
                           SpaceOf(region.begin) == Space::kShared ? "shared" : "device"));
  }

  const Instruction& instruction_;
  Warp& warp_;
  ThreadBlock& block_;
  const uint64_t* registers_;
  uint64_t bytes_;
  Access access_;
};

// Out of line, so that an unchecked access keeps its Locator in registers.
[[gnu::noinline]] void LocateSlowly(const Instruction& instruction, Warp& warp, uint64_t bytes,
                                    const Region* region, Places& places) {
  const Locator locator(instruction, warp, bytes);
  region != nullptr ? locator.Check(*region, places) : locator.LocateEachLane(places);
}

}  // namespace

void Locate(const Instruction& instruction, Warp& warp, uint64_t bytes, Places& places) {
  constexpr uint32_t kAcquires = kReads | kStrong;
  if ((instruction.mode & kAcquires) == kAcquires && warp.block->clock != nullptr) {
    warp.block->clock->Acquire();
  }
  const Region* const region = Locator(instruction, warp, bytes).LocateInOneRegion(places);
  if (region == nullptr || region->shadow != nullptr) {
    LocateSlowly(instruction, warp, bytes, region, places);
  }
}

}  // namespace leeward::emulator
