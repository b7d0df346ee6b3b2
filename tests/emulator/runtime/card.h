// Streams, events and captures. Work is only queued, and runs when the program waits for it, on
// the thread that waits. A wait runs nothing that CUDA does not promise to have finished by then.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tests/emulator/runtime/call.h"

namespace leeward::emulator {

struct Work {
  // An update of a graph must keep each node's kind.
  enum class Kind {
    kKernel,
    kMemset,
    kCopyToDevice,
    kCopyToHost,
    kCopyWithin,
    kCopyOnHost,
    kEvent
  };
  Kind kind = Kind::kKernel;
  std::function<void()> run;
  int64_t bytes_to_host = 0;
  cudaEvent_t event = nullptr;  // What a kEvent records.
};
using Graph = std::vector<std::shared_ptr<const Work>>;

// The objects behind one kind of handle. No handle is given out twice.
template <class Handle, class Object>
class Handles {
 public:
  Handle Add(std::shared_ptr<Object> object) {
    const auto handle = reinterpret_cast<Handle>(next_ += 16);
    objects_[handle] = std::move(object);
    return handle;
  }
  const std::shared_ptr<Object>& At(Handle handle) const {
    const auto found = objects_.find(handle);
    Require(found != objects_.end(), cudaErrorInvalidResourceHandle,
            "the handle was destroyed, or never made");
    return found->second;
  }
  std::shared_ptr<Object> Take(Handle handle) {
    std::shared_ptr<Object> object = At(handle);
    objects_.erase(handle);
    return object;
  }

 private:
  uintptr_t next_ = 0;
  std::map<Handle, std::shared_ptr<Object>> objects_;
};

// Any thread may call it. What breaks one of the runtime's rules throws a Refusal.
class Card {
 public:
  cudaStream_t CreateStream(bool blocking);
  void DestroyStream(cudaStream_t handle);
  // Counts as a submission, unless the stream captures it.
  void Submit(cudaStream_t handle, Work work);
  // For the runtime's own steps, which cannot be captured.
  void Queue(cudaStream_t handle, std::function<void()> step);
  void SubmitGraph(cudaStream_t handle, const Graph& graph);

  // These return once the work has run. A query that finds work pending says so, and the next query
  // runs it, as if time had passed.
  void WaitForStream(cudaStream_t handle);
  void QueryStream(cudaStream_t handle);
  void WaitForEvent(cudaEvent_t handle);
  void QueryEvent(cudaEvent_t handle);
  void WaitForAll();
  // Does `step` while nothing runs. The second waits first for all that is queued.
  void WhileIdle(const std::function<void()>& step);
  void AfterAll(const std::function<void()>& step);

  cudaEvent_t CreateEvent(bool timed);
  void DestroyEvent(cudaEvent_t handle);
  // In a capture only an external record becomes a node.
  void RecordEvent(cudaEvent_t handle, cudaStream_t stream_handle, bool external);
  void OrderAfterEvent(cudaStream_t stream_handle, cudaEvent_t handle);
  float MillisecondsBetween(cudaEvent_t start_handle, cudaEvent_t end_handle);

  void BeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode);
  Graph EndCapture(cudaStream_t handle);
  cudaStreamCaptureStatus CaptureStatus(cudaStream_t handle);
  // For calls such as cudaMalloc, which a capture forbids to its own thread, or to every thread.
  void RefuseDuringCapture();

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Stream;

  // The first `count` entries that a stream was ever given.
  struct Mark {
    std::shared_ptr<Stream> stream;
    uint64_t count = 0;
    bool reached() const { return stream == nullptr || stream->done >= count; }
  };
  struct Entry {
    std::shared_ptr<const Work> work;
    Mark after;
    std::shared_ptr<Time> time;  // Set when its turn comes.
  };
  struct Capture {
    cudaStreamCaptureMode mode;
    std::thread::id thread;
    Graph graph;
    bool spoilt = false;
  };
  struct Stream {
    bool blocking = true, destroyed = false;
    std::deque<Entry> pending;
    uint64_t queued = 0, done = 0, queried = 0;
    std::optional<Capture> capture;
  };
  struct Event {
    bool timed = true, queried = false;
    Mark mark;
    std::shared_ptr<Time> time;
    std::shared_ptr<Stream> captured_in;
  };

  // These are called with `state_` held.
  std::shared_ptr<Stream> NewStream(bool blocking);
  std::shared_ptr<Stream> StreamOf(cudaStream_t handle);
  Event& UncapturedEvent(cudaEvent_t handle);
  [[noreturn]] static void Spoil(Stream& stream, cudaError_t error, const char* reason);
  static void RefuseIfCapturing(Stream& stream);
  void CheckCaptures();
  void Append(const std::shared_ptr<Stream>& stream, Entry entry);
  void AppendWork(const std::shared_ptr<Stream>& stream, const std::shared_ptr<const Work>& work);
  Mark EndOf(cudaStream_t handle);

  // These are not.
  void RunUntil(const Mark& mark);
  bool RunOneEntry(const Mark& mark);

  std::mutex running_;  // Held while an entry runs, and taken before `state_`.
  std::mutex state_;
  std::vector<std::shared_ptr<Stream>> all_streams_;
  std::shared_ptr<Stream> legacy_stream_ = NewStream(true);
  Handles<cudaStream_t, Stream> streams_;
  Handles<cudaEvent_t, Event> events_;
};

Card& GetCard();

}  // namespace leeward::emulator
