#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <absl/strings/str_format.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "kernels/device/background.h"
#include "kernels/device/denormals.h"
#include "kernels/device/device.h"

namespace leeward {
namespace {

constexpr int64_t kChunkItems = 2048;
constexpr int64_t kChunksPerTask = 4;
constexpr size_t kHugePage = 2 << 20;

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, Backend lanes)
      : Device(lanes),
        threads_(threads),
        arena_(threads),
        low_arena_(threads, 1, tbb::task_arena::priority::low) {}

  std::string name() const override {
    const char* lanes = backend() == Backend::kLanes16  ? "AVX-512"
                        : backend() == Backend::kLanes8 ? "AVX2"
                                                        : "4 lanes";
    return absl::StrFormat("cpu (%s, %d thread%s)", lanes, threads_, threads_ == 1 ? "" : "s");
  }
  std::unique_ptr<Device> OpenSibling() const override {
    return std::make_unique<CpuDevice>(threads_, backend());
  }

 private:
  void* Allocate(size_t bytes) override {
    void* data = nullptr;
    const bool huge = bytes >= 2 * kHugePage;
    if (posix_memalign(&data, huge ? kHugePage : 64, bytes) != 0) return nullptr;
    if (huge) madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }

  void Free(void* data) override { std::free(data); }

  void Transfer(void* to, const void* from, size_t bytes, Direction direction) override {
    if (direction == Direction::kZeros) return void(std::memset(to, 0, bytes));
    const int64_t parts = bytes < 16 * kHugePage ? 1 : threads_;
    InParallel(parts, 1, [&](int64_t part) {
      const size_t begin = bytes * part / parts, end = bytes * (part + 1) / parts;
      std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                  end - begin);
    });
  }

  // Chunks are cut and summed the same way at any thread count, so the bits are the same too.
  void Start(const Launch& launch) override {
    RunOnHost(launch, [&](Totals& totals) {
      partials_.assign((launch.end - launch.begin + kChunkItems - 1) / kChunkItems, {});
      InParallel(std::ssize(partials_), kChunksPerTask, [&](int64_t chunk) {
        const FlushDenormals flush;
        const int64_t first = launch.begin + chunk * kChunkItems;
        launch.code(launch.kernel,
                    {first, std::min(first + kChunkItems, launch.end), &partials_[chunk]});
      });
      for (const Totals& partial : partials_) totals.Add(partial);
    });
  }

  template <class Work>
  void InParallel(int64_t count, int64_t grain, const Work& work) {
    const auto run = [&](const tbb::blocked_range<int64_t>& range) {
      for (int64_t i = range.begin(); i < range.end(); ++i) work(i);
    };
    const tbb::blocked_range<int64_t> all(0, count, grain);
    if (threads_ == 1 || count <= grain) return run(all);
    (InBackground() ? low_arena_ : arena_).execute([&] { tbb::parallel_for(all, run); });
  }

  int threads_;
  tbb::task_arena arena_, low_arena_;
  std::vector<Totals> partials_;
};

}  // namespace

std::unique_ptr<Device> OpenCpuDevice(int threads) {
  return OpenCpuDevice(threads, CpuBackends().back());
}

std::unique_ptr<Device> OpenCpuDevice(int threads, Backend lanes) {
  const int cores = tbb::info::default_concurrency();
  return std::make_unique<CpuDevice>(threads > 0 ? std::min(threads, cores) : cores, lanes);
}

}  // namespace leeward
