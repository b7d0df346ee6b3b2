// The contract between a kernel and the back ends.
//
// A kernel is a trivially copyable struct of views and numbers, with
//
//   template <class L> LW_INLINE void Run(int64_t item) const;
//
// which handles the L::kWidth items from `item` on, as values of type L::Float and L::Int. Items
// run in any order, so none may read what another writes. Run may return a Tally<L::Float> instead.
// A file that CMake's leeward_kernels names lists it with LW_COMPILE_KERNEL.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/device/view.h"

namespace leeward {

// Launches cover whole groups of this many items, which every back end's width divides.
inline constexpr int kItemGroup = 32;

// Lanes work out indices in 32 bits, and may add two.
inline constexpr int64_t kMostIndices = 1 << 30;

constexpr int64_t WholeGroups(int64_t items) {
  return (items + kItemGroup - 1) / kItemGroup * kItemGroup;
}

// What items report: the largest `peak`, which is not negative, and the sums of the others.
template <class T>
struct Tally {
  T peak{};
  T gained{};
  T lost{};
};

struct Totals : Tally<double> {
  template <class T>
  LW_INLINE void Add(const Tally<T>& other) {
    peak = Max<double>(peak, other.peak);
    gained += other.gained;
    lost += other.lost;
  }
};

enum class Backend { kScalar, kLanes4, kLanes8, kLanes16, kCuda };

// What one call of a kernel's code is to do.
struct Dispatch {
  int64_t begin = 0, end = 0;
  // On the host the code adds to these. Under CUDA it sets them, or sums nothing if they are null.
  Totals* totals = nullptr;
  // The rest are CUDA's.
  const int32_t* stop = nullptr;  // If it is there and not 0, the launch does nothing.
  void* reduction = nullptr;      // The stream's CudaReduction.
  void* stream = nullptr;
};

// Runs the items on the host, or queues their launch under CUDA. Returns 0, or CUDA's error.
using KernelCode = int (*)(const void* kernel, const Dispatch& dispatch);

template <class Kernel, Backend kBackend>
int RunKernel(const void* kernel, const Dispatch& dispatch);

// Kernels whose small launches a GPU may run one after another in a single block of `kThreads`,
// with barriers between them. See Sequence. LW_COMPILE_BLOCK lists it beside its kernels.
template <int kThreads, class... Kernels>
struct OneBlock {};

struct BlockCode;
template <class Block>
const BlockCode& CodeOfBlock();

// One item at a time: a CUDA thread, or the strict device.
struct OneLane {
  using Float = float;
  using Int = int32_t;
  static constexpr int kWidth = 1;

  // Lane i is `make(i)`.
  template <class Make>
  LW_INLINE static Float Generate(const Make& make) {
    return make(0);
  }
  LW_INLINE static float Lane(Float value, int /*lane*/) { return value; }
  LW_INLINE static Float Load(const float* from) { return *from; }
  LW_INLINE static void Store(float* to, Float value) { *to = value; }
  LW_INLINE static bool HasBit(const uint32_t* from, int bit) { return (*from >> bit & 1) != 0; }
  LW_INLINE static bool Any(bool condition) { return condition; }
  // Toward 0.
  LW_INLINE static Int ToInt(Float value) { return static_cast<Int>(value); }
  LW_INLINE static Float ToFloat(Int value) { return static_cast<Float>(value); }
  template <class Make>
  LW_INLINE static Int GenerateInts(const Make& make) {
    return make(0);
  }
  LW_INLINE static Int Load(const int32_t* from) { return *from; }
  LW_INLINE static void Store(int32_t* to, Int value) { *to = value; }
  // A place in a buffer for each lane.
  struct Index {
    int32_t of[1];
  };
  LW_INLINE static Index IndexOf(Int index) { return {{index}}; }
  static Index IndexOf(Float) = delete;
  LW_INLINE static void GatherPairs(const float* from, const Index& index, Float& first,
                                    Float& second) {
    first = from[index.of[0]];
    second = from[index.of[0] + 1];
  }
  // Hints that the cache line will be read soon.
  LW_INLINE static void Prefetch(const float* /*address*/) {}
};

template <class Kernel>
inline constexpr bool kHasTally =
    !std::is_void_v<decltype(std::declval<Kernel>().template Run<OneLane>(0))>;

// Reads and writes the lanes' values from `index` on: floats, or integers.
template <class L, class T>
LW_INLINE auto Load(const View<T>& view, int64_t index) {
  return L::Load(view.At(index, L::kWidth));
}
template <class L>
LW_INLINE void Store(const View<float>& view, int64_t index, const typename L::Float& value) {
  L::Store(view.At(index, L::kWidth), value);
}
template <class L>
LW_INLINE void Store(const View<int32_t>& view, int64_t index, const typename L::Int& value) {
  L::Store(view.At(index, L::kWidth), value);
}

// Integers have the language's own operators, `?:` among them. This gives all lanes one value.
template <class L>
LW_INLINE typename L::Int AllInts(int64_t value) {
  return typename L::Int{} + static_cast<int32_t>(value);
}
// Each lane's item.
template <class L>
LW_INLINE typename L::Int ItemsFrom(int64_t item) {
  return L::GenerateInts([](int lane) { return lane; }) + static_cast<int32_t>(item);
}
template <class L>
LW_INLINE auto IsBefore(int64_t item, int64_t end) {
  return ItemsFrom<L>(item) < static_cast<int32_t>(end);
}
// The same for a coordinate, which is small.
template <class L>
LW_INLINE typename L::Float CountFrom(int64_t first) {
  return L::Generate([](int lane) { return static_cast<float>(lane); }) + static_cast<float>(first);
}

// Each lane reads at its own index past `base`.
template <class L, class T>
LW_INLINE auto Gather(const View<T>& view, int64_t base, const typename L::Index& index) {
  const auto read = [&](int lane) { return view[base + index.of[lane]]; };
  if constexpr (std::is_integral_v<T>) {
    return L::GenerateInts(read);
  } else {
    return L::Generate(read);
  }
}
// The same, and the values after those.
template <class L, class T>
LW_INLINE void GatherPairs(const View<T>& view, int64_t base, const typename L::Index& index,
                           typename L::Float& first, typename L::Float& second) {
  for (int lane = 0; lane < L::kWidth; ++lane) view.At(base + index.of[lane], 2);
  L::GatherPairs(view.At(base, 0), index, first, second);
}

}  // namespace leeward
