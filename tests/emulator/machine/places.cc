#include "tests/emulator/machine/places.h"

#include <absl/strings/str_format.h>

#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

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

  void Locate(Places& places) {
    if (access_.strong && access_.reads && block_.clock != nullptr) block_.clock->Acquire();
    places.run = nullptr;
    const int first_lane = std::countr_zero(warp_.active);
    const uint64_t first = AddressAt(first_lane);
    const Space space = SpaceOf(first);
    const Region region = RegionOf(first, first_lane);
    const bool plain = space == Space::kDevice || space == Space::kShared ||
                       (space == Space::kParameters && !access_.writes);
    if (plain && (first & (bytes_ - 1)) == 0 && region.Holds(first, bytes_)) {
      if (LocateRun(region, first, places)) return;
      if (LocateInRegion(region, first - region.begin, first_lane, places)) return;
    }
    places.lanes.fill(Nowhere());
    ForEachLane(warp_.active, [&](int lane) { places.lanes[lane] = LocateLane(lane); });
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

  bool LocateRun(const Region& region, uint64_t first, Places& places) const {
    if (warp_.active != kAllLanes) return false;
    const uint64_t start = registers_[0];
    if (registers_[kLanes - 1] - start != (kLanes - 1) * bytes_) return false;
    const int shift = std::countr_zero(bytes_);
    uint64_t strays = 0;
    for (uint64_t lane = 0; lane < kLanes; ++lane)
      strays |= registers_[lane] ^ (start + (lane << shift));
    if (strays != 0 || !region.Holds(first, kLanes * bytes_)) return false;
    if (region.shadow != nullptr &&
        !region.shadow->TouchRun(*block_.clock, warp_.number, first - region.begin, bytes_,
                                 access_)) {
      return false;
    }
    places.run = region.At(first);
    return true;
  }

  // False unless every active lane's access is aligned, and in the first one's region.
  bool LocateInRegion(const Region& region, uint64_t first_offset, int first_lane,
                      Places& places) const {
    const uint64_t first = registers_[first_lane], last_offset = region.bytes - bytes_;
    const uint64_t active = warp_.active, data = AddressOf(region.data);
    auto* __restrict const results = reinterpret_cast<uint64_t*>(places.lanes.data());
    uint64_t offsets = 0, margins = 0;
    for (uint64_t lane = 0; lane < kLanes; ++lane) {
      const uint64_t offset = first_offset + ((registers_[lane] - first) & -(active >> lane & 1));
      offsets |= offset;
      margins |= last_offset - offset;
      results[lane] = data + offset;
    }
    if ((offsets | margins) >> 63 != 0 || (offsets & (bytes_ - 1)) != 0) return false;
    if (region.shadow != nullptr) {
      ForEachLane(warp_.active, [&](int lane) { Touch(region, results[lane] - data, lane); });
    }
    return true;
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

}  // namespace

void Locate(const Instruction& instruction, Warp& warp, uint64_t bytes, Places& places) {
  Locator(instruction, warp, bytes).Locate(places);
}

}  // namespace leeward::emulator
