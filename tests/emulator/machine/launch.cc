#include "tests/emulator/machine/launch.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <utility>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "kernels/device/denormals.h"
#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"
#include "tests/emulator/machine/warp_runner.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

// Fewer threads than this are done before another core has woken.
constexpr uint64_t kThreadsWorthSharing = 4096;

// A host thread's storage, kept between launches.
struct Storage {
  std::vector<Row> kept, temporary;
  std::vector<std::byte> parameters, shared, local;
};

template <class T>
std::byte* Grow(std::vector<T>& values, size_t count) {
  if (values.size() < count) values.resize(count);
  return reinterpret_cast<std::byte*>(values.data());
}

// Runs blocks of one launch, on one host thread.
class BlockRunner {
 public:
  BlockRunner(const Launch& launch, Clock* clock)
      : program_(*launch.program),
        block_{&program_, &GetMemory(), clock, launch.grid, launch.block},
        threads_(static_cast<int>(Volume(launch.block))) {
    static thread_local Storage storage;
    const size_t shared_bytes = program_.shared_bytes + launch.dynamic_shared_bytes;
    if (clock != nullptr) shared_shadow_.emplace(shared_bytes, true);
    storage.parameters = launch.parameters;
    block_.parameters = {StartOf(Space::kParameters), launch.parameters.size(),
                         storage.parameters.data()};
    block_.shared = {StartOf(Space::kShared), shared_bytes, Grow(storage.shared, shared_bytes),
                     shared_shadow_ ? &*shared_shadow_ : nullptr};

    // With no barrier each warp ends before the next starts, so all use the same registers.
    const int warps = (threads_ + kLanes - 1) / kLanes;
    const size_t copies = program_.has_barrier ? warps : 1;
    std::byte* const kept = Grow(storage.kept, copies * program_.kept_rows);
    std::byte* const local = Grow(storage.local, copies * kLanes * program_.local_bytes);
    std::byte* const temporary = Grow(storage.temporary, program_.temporary_rows);
    auto* const constants =
        reinterpret_cast<std::byte*>(const_cast<Row*>(program_.constants.data()));
    warps_.reserve(warps);
    for (int number = 0; number < warps; ++number) {
      const size_t copy = number % copies;
      warps_.emplace_back(
          Warp{.banks = {kept + copy * program_.kept_rows * sizeof(Row), temporary, constants},
               .number = number,
               .block = &block_,
               .local = local + copy * kLanes * program_.local_bytes});
    }
  }

  void Run(uint64_t index) {
    const Extent& grid = block_.grid;
    block_.index = {static_cast<uint32_t>(index % grid[0]),
                    static_cast<uint32_t>(index / grid[0] % grid[1]),
                    static_cast<uint32_t>(index / grid[0] / grid[1])};
    if (block_.clock != nullptr) {
      block_.clock->StartBlock(static_cast<int>(warps_.size()));
      std::fill_n(block_.shared.data, block_.shared.bytes, std::byte{kUnwrittenByte});
    }
    int left = threads_;
    for (WarpRunner& warp : warps_) {
      warp.Start(left >= kLanes ? kAllLanes : (1u << left) - 1);
      left -= kLanes;
    }
    while (RunToBarrier()) {
      block_.last_votes = std::exchange(block_.votes, {});
      if (block_.clock != nullptr) block_.clock->PassBarrier();
      for (WarpRunner& warp : warps_) warp.PassBarrier();
    }
  }

  int64_t instructions() const {
    int64_t sum = 0;
    for (const WarpRunner& warp : warps_) sum += warp.instructions();
    return sum;
  }

 private:
  // False if every thread has ended.
  bool RunToBarrier() {
    for (;;) {
      bool paused = false, at_barrier = false;
      for (WarpRunner& warp : warps_) {
        const WarpRunner::Outcome outcome = warp.Run();
        paused |= outcome == WarpRunner::Outcome::kPaused;
        at_barrier |= outcome == WarpRunner::Outcome::kAtBarrier;
      }
      if (!paused) return at_barrier;
    }
  }

  const Program& program_;
  ThreadBlock block_;
  int threads_;
  std::optional<Shadow> shared_shadow_;
  std::vector<WarpRunner> warps_;
};

Clock* StartClock() {
  if (!GetSettings().checks) return nullptr;
  static auto* const clock = new Clock;
  if (clock->late()) {
    GetMemory().ForgetStamps();
    clock->Rewind();
  }
  clock->StartLaunch();
  return clock;
}

}  // namespace

void RunLaunch(const Launch& launch) {
  Clock* const clock = StartClock();
  const uint64_t blocks = Volume(launch.grid);
  std::atomic<uint64_t> next = 0;
  std::atomic<int64_t> instructions = 0;
  // Blocks start in order, since CUB's wait for those before them.
  const auto work = [&](int) {
    const FlushDenormals flush;
    BlockRunner runner(launch, clock);
    for (uint64_t index = next++; index < blocks; index = next++) runner.Run(index);
    instructions += runner.instructions();
  };
  if (clock != nullptr || blocks * Volume(launch.block) < kThreadsWorthSharing) {
    work(0);
  } else {
    // In an arena of its own, the thread cannot take up a task of the program's, and call CUDA.
    static auto* const arena = new tbb::task_arena;
    arena->execute([&] { tbb::parallel_for(0, arena->max_concurrency(), work); });
  }
  CountLaunch(launch.program->name, instructions);
}

}  // namespace leeward::emulator
