#include <algorithm>
#include <cstring>

#include "kernels/device/cuda_graphs.h"
#include "kernels/device/device.h"

namespace leeward {
namespace {

// Past any of these a device waits by itself, or ends a graph.
constexpr size_t kMostPendingTotals = 1024;
constexpr size_t kMostMarks = 8192;
constexpr size_t kMostRecordedBytes = 1 << 20;
// What the driver's pool keeps of freed memory, for the next allocations.
constexpr uint64_t kPooledBytes = 256 << 20;

struct Move {
  void* to;
  const void* from;
  size_t bytes;
};

// Each kind has its own code, since an update cannot change the kind of a graph's copy.
template <cudaMemcpyKind kKind>
int CopyBytes(const void* arguments, const Dispatch& dispatch) {
  const Move& move = *static_cast<const Move*>(arguments);
  return cudaMemcpyAsync(move.to, move.from, move.bytes, kKind,
                         static_cast<cudaStream_t>(dispatch.stream));
}

int ZeroBytes(const void* arguments, const Dispatch& dispatch) {
  const Move& move = *static_cast<const Move*>(arguments);
  return cudaMemsetAsync(move.to, 0, move.bytes, static_cast<cudaStream_t>(dispatch.stream));
}

// Each has its own stream, so worlds and layers share a GPU without waiting for each other.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(std::string card) : Device(Backend::kCuda), card_(std::move(card)) {
    own_ = static_cast<OwnMemory*>(stream_.Allocate(sizeof(OwnMemory)));
    if (own_ == nullptr) stream_.Check("its start", cudaErrorMemoryAllocation);
    QueueMove(ZeroBytes, {own_, nullptr, sizeof(CudaReduction::arrived)});
  }
  ~CudaDevice() override { stream_.Free(own_); }

  std::string name() const override { return "cuda (" + card_ + ")"; }
  std::unique_ptr<Device> OpenSibling() const override {
    return std::make_unique<CudaDevice>(card_);
  }
  bool is_asynchronous() const override { return true; }

 private:
  struct OwnMemory {
    CudaReduction reduction;
    Totals pending[kMostPendingTotals];
  };

  void* Allocate(size_t bytes) override {
    void* const data = stream_.Allocate(bytes);
    NoteFailure();
    return data;
  }

  void Free(void* data) override {
    Submit();
    stream_.Free(data);
  }

  void Transfer(void* to, const void* from, size_t bytes, Direction direction) override {
    if (direction == Direction::kZeros) return QueueMove(ZeroBytes, {to, nullptr, bytes});
    if (direction == Direction::kWithin)
      return QueueMove(CopyBytes<cudaMemcpyDeviceToDevice>, {to, from, bytes});
    constexpr size_t kPieceBytes = CudaStream::kMostStagedBytes / 4;
    for (size_t done = 0; done < bytes && status().ok(); done += kPieceBytes) {
      const Move piece{static_cast<char*>(to) + done, static_cast<const char*>(from) + done,
                       std::min(bytes - done, kPieceBytes)};
      direction == Direction::kToDevice ? Upload(piece) : Download(piece);
    }
  }

  void Upload(const Move& move) {
    char* const staged = Stage(move.bytes);
    if (staged == nullptr) return;
    std::memcpy(staged, move.from, move.bytes);
    QueueMove(CopyBytes<cudaMemcpyHostToDevice>, {move.to, staged, move.bytes});
  }

  void Download(const Move& move) {
    char* const staged = Stage(move.bytes);
    if (staged == nullptr) return;
    CudaStream::CountBytesToHost(move.bytes);
    QueueMove(CopyBytes<cudaMemcpyDeviceToHost>, {staged, move.from, move.bytes});
    arrivals_.push_back({move.to, staged, move.bytes});
  }

  char* Stage(size_t bytes) {
    char* staged = stream_.Stage(bytes);
    if (staged == nullptr) {
      Finish();
      staged = stream_.Stage(bytes);
    }
    NoteFailure();
    return staged;
  }

  void QueueMove(KernelCode code, const Move& move) {
    Queue({"device.copy", code, &move, sizeof move}, false);
  }

  void Start(const Launch& launch) override {
    if (pending_.size() == kMostPendingTotals || stream_.marks() > kMostMarks) Finish();
    Totals* totals = launch.on_device;
    if (launch.on_host != nullptr) {
      if (pending_.empty()) staged_totals_ = Stage(sizeof(OwnMemory::pending));
      totals = own_->pending + pending_.size();
      pending_.push_back(launch.on_host);
    }
    Queue({launch.name,
           launch.code,
           launch.kernel,
           launch.kernel_bytes,
           {launch.begin, launch.end, totals, launch.stop}},
          true);
  }

  void Queue(CudaGraphs::Work work, bool timed) {
    work.dispatch.reduction = own_;
    work.dispatch.stream = stream_.handle();
    if (scope().depth > 0) {
      graphs_.Record(work, scope().block, scope().block_name);
      if (graphs_.recorded_bytes() > kMostRecordedBytes) Submit();
      return;
    }
    const cudaEvent_t begin = timed ? stream_.Mark() : nullptr;
    stream_.Submit(work.name, [&] { return work.code(work.arguments, work.dispatch); });
    if (timed) stream_.Time({work.name, nullptr, begin, stream_.Mark()});
    NoteFailure();
  }

  void Submit() override {
    graphs_.Submit();
    NoteFailure();
  }

  void Finish() override {
    if (const size_t bytes = pending_.size() * sizeof(Totals); bytes > 0 && stream_.ok()) {
      CudaStream::CountBytesToHost(bytes);
      QueueMove(CopyBytes<cudaMemcpyDeviceToHost>, {staged_totals_, own_->pending, bytes});
    }
    graphs_.Submit();
    stream_.Wait([this](std::string_view name, double seconds) { AddSeconds(name, seconds); });
    if (stream_.ok()) {
      for (const Move& move : arrivals_) std::memcpy(move.to, move.from, move.bytes);
      const auto* arrived = reinterpret_cast<const Totals*>(staged_totals_);
      for (Totals* totals : pending_) totals->Add(*arrived++);
    }
    arrivals_.clear();
    pending_.clear();
    NoteFailure();
  }

  void NoteFailure() {
    if (!stream_.ok()) Fail(absl::InternalError(name() + " failed in " + stream_.failure()));
  }

  const std::string card_;
  CudaStream stream_;
  CudaGraphs graphs_{stream_};
  OwnMemory* own_ = nullptr;
  // What the next wait delivers.
  std::vector<Move> arrivals_;
  std::vector<Totals*> pending_;
  char* staged_totals_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice() {
  int count = 0;  // Left unwritten where there is no driver.
  cudaDeviceProp properties;
  cudaMemPool_t pool = nullptr;
  uint64_t pooled_bytes = kPooledBytes;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, 0);
  if (error == cudaSuccess) error = cudaDeviceGetDefaultMemPool(&pool, 0);
  if (error == cudaSuccess)
    error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &pooled_bytes);
  if (error != cudaSuccess) {
    cudaGetLastError();
    return absl::NotFoundError(std::string("no usable GPU: ") + cudaGetErrorString(error));
  }
  return std::make_unique<CudaDevice>(properties.name);
}

}  // namespace leeward
