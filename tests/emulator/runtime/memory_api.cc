// The runtime's functions that allocate, free, copy and set memory.
#include <cstring>
#include <vector>

#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"
#include "tests/emulator/runtime/card.h"
#include "tests/emulator/runtime/ranges.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

bool OnDevice(const void* pointer) { return SpaceOf(AddressOf(pointer)) == Space::kDevice; }
bool IsPinned(const void* pointer) {
  return !OnDevice(pointer) && GetMemory().Find(AddressOf(pointer)).Holds(AddressOf(pointer), 1);
}

uint64_t Reserve(void** pointer, size_t bytes) {
  *pointer = nullptr;
  if (bytes == 0) return 0;
  const uint64_t address = GetMemory().Reserve(bytes);
  Require(address != 0, cudaErrorMemoryAllocation);
  ++GetCounts().allocations;
  *pointer = reinterpret_cast<void*>(address);
  return address;
}

void CountFree(bool allocated, const char* function) {
  if (!allocated) Report("a free of what is not allocated", function);
  Require(allocated);
  ++GetCounts().frees;
}

void Release(void* pointer, const char* function) {
  CountFree(OnDevice(pointer) && GetMemory().Release(AddressOf(pointer)), function);
}

Work::Kind KindOfCopy(const void* to, const void* from, cudaMemcpyKind stated) {
  const cudaMemcpyKind actual =
      OnDevice(to) ? (OnDevice(from) ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice)
                   : (OnDevice(from) ? cudaMemcpyDeviceToHost : cudaMemcpyHostToHost);
  if (stated != actual && stated != cudaMemcpyDefault) {
    Report("a direction that its pointers do not have", "a copy");
    throw Refusal{cudaErrorInvalidValue};
  }
  if (OnDevice(to)) return OnDevice(from) ? Work::Kind::kCopyWithin : Work::Kind::kCopyToDevice;
  return OnDevice(from) ? Work::Kind::kCopyToHost : Work::Kind::kCopyOnHost;
}

struct Copy {
  void* to;
  const void* from;
  size_t bytes;
  bool to_pageable, from_pageable;
  std::shared_ptr<std::vector<std::byte>> staged;

  void operator()() const {
    const char* const where = OnDevice(to) ? "a copy" : "a copy to the host";
    std::optional<Range> source, target;
    if (!from_pageable) source.emplace(from, bytes, "a read", where);
    if (!to_pageable) target.emplace(to, bytes, "a write", where);
    const void* const source_data = source ? source->data() : staged ? staged->data() : from;
    void* const target_data = target ? target->data() : to;
    if (source_data == nullptr || target_data == nullptr) return;
    if (OnDevice(to) && AddressOf(to) < AddressOf(from) + bytes &&
        AddressOf(from) < AddressOf(to) + bytes) {
      Report("an overlap of source and target", where);
    }
    if (source && !OnDevice(to)) source->CheckWritten();
    if (target) source ? target->MarkCopied(*source) : target->MarkWritten();
    std::memmove(target_data, source_data, bytes);
  }
};

// Outside a capture, pageable memory is read at once, and a copy to it blocks. Pinned memory is
// read or written only when the copy's turn comes.
void SubmitCopy(void* to, const void* from, size_t bytes, cudaMemcpyKind stated,
                cudaStream_t stream, bool blocks) {
  if (bytes == 0) return;
  Require(to != nullptr && from != nullptr);
  const Work::Kind kind = KindOfCopy(to, from, stated);
  Copy copy{to, from, bytes, !OnDevice(to) && !IsPinned(to), !OnDevice(from) && !IsPinned(from)};
  if (GetCard().CaptureStatus(stream) == cudaStreamCaptureStatusNone) {
    blocks |= copy.to_pageable || kind == Work::Kind::kCopyOnHost;
    if (copy.from_pageable) {
      const auto* const first = static_cast<const std::byte*>(from);
      copy.staged = std::make_shared<std::vector<std::byte>>(first, first + bytes);
    }
  }
  GetCard().Submit(stream,
                   {kind, copy, kind == Work::Kind::kCopyToHost ? static_cast<int64_t>(bytes) : 0});
  if (!blocks) return;
  ++GetCounts().waits;
  GetCard().WaitForStream(stream);
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return Call(__func__, [&] {
    GetCard().RefuseDuringCapture();
    if (const uint64_t address = Reserve(pointer, bytes))
      GetCard().WhileIdle([=] { GetMemory().Open(address); });
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return Call(__func__, [&] {
    if (const uint64_t address = Reserve(pointer, bytes))
      GetCard().Queue(stream, [=] { GetMemory().Open(address); });
  });
}

cudaError_t cudaFree(void* pointer) {
  return Call(__func__, [&] {
    GetCard().RefuseDuringCapture();
    if (pointer == nullptr) return;
    Release(pointer, "cudaFree");
    GetCard().AfterAll([&] { GetMemory().Close(AddressOf(pointer)); });
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return Call(__func__, [&] {
    if (pointer == nullptr) return;
    Release(pointer, "cudaFreeAsync");
    GetCard().Queue(stream, [=] { GetMemory().Close(AddressOf(pointer)); });
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return Call(__func__, [&] {
    GetCard().RefuseDuringCapture();
    *pointer = GetMemory().AllocatePinned(bytes);
    ++GetCounts().allocations;
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void* pointer) {
  return Call(__func__, [&] {
    if (pointer == nullptr) return;
    GetCard().AfterAll([&] { CountFree(GetMemory().FreePinned(pointer), "cudaFreeHost"); });
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return Call(__func__, [&] {
    Require(IsPinned(on_host));
    *on_device = on_host;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return Call(__func__, [&] { SubmitCopy(to, from, bytes, kind, stream, false); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return Call(__func__, [&] {
    SubmitCopy(to, from, bytes, kind, cudaStreamLegacy, !OnDevice(to) || !OnDevice(from));
  });
}

cudaError_t cudaMemsetAsync(void* start, int value, size_t bytes, cudaStream_t stream) {
  const auto set = [=] {
    const Range range(start, bytes, "a write", "a memset");
    range.MarkWritten();
    if (range.data() != nullptr) std::memset(range.data(), value, bytes);
  };
  return Call(__func__, [&] {
    if (bytes > 0) GetCard().Submit(stream, {Work::Kind::kMemset, set});
  });
}

cudaError_t cudaMemset(void* start, int value, size_t bytes) {
  return cudaMemsetAsync(start, value, bytes, cudaStreamLegacy);
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return Call(__func__, [&] {
    *free_bytes = GetMemory().free_bytes();
    *total_bytes = GetSettings().memory_bytes;
  });
}

// There is one pool, and it keeps nothing: what is freed is free at once.
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return Call(__func__, [&] {
    Require(device == 0, cudaErrorInvalidDevice);
    *pool = reinterpret_cast<cudaMemPool_t>(&GetMemory());
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void* value) {
  return Call(__func__,
              [&] { Require(AddressOf(pool) == AddressOf(&GetMemory()) && value != nullptr); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  return Call(__func__, [&] { Require(AddressOf(pool) == AddressOf(&GetMemory())); });
}

}  // extern "C"
}  // namespace leeward::emulator
