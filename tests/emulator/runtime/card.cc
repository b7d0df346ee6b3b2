#include "tests/emulator/runtime/card.h"

#include <utility>

#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

cudaError_t ErrorOf(Fault fault) {
  if (fault == Fault::kIllegalAddress) return cudaErrorIllegalAddress;
  return fault == Fault::kMisalignedAddress ? cudaErrorMisalignedAddress : cudaErrorLaunchFailure;
}

}  // namespace

std::shared_ptr<Card::Stream> Card::NewStream(bool blocking) {
  std::erase_if(all_streams_,
                [](const auto& old) { return old->destroyed && old->done == old->queued; });
  return all_streams_.emplace_back(std::make_shared<Stream>(Stream{.blocking = blocking}));
}

std::shared_ptr<Card::Stream> Card::StreamOf(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy_stream_;
  if (handle != cudaStreamPerThread) return streams_.At(handle);
  static thread_local const std::shared_ptr<Stream> own = NewStream(true);
  return own;
}

cudaStream_t Card::CreateStream(bool blocking) {
  const std::lock_guard lock(state_);
  return streams_.Add(NewStream(blocking));
}

void Card::DestroyStream(cudaStream_t handle) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = streams_.Take(handle);
  stream->destroyed = true;
  stream->capture.reset();
}

// The legacy stream takes turns with every blocking stream.
void Card::Append(const std::shared_ptr<Stream>& stream, Entry entry) {
  const auto push = [&](Entry next) {
    stream->pending.push_back(std::move(next));
    ++stream->queued;
  };
  const auto follow = [&](const std::shared_ptr<Stream>& other) {
    if (other->done < other->queued) push({.after = {other, other->queued}});
  };
  if (stream == legacy_stream_) {
    for (const std::shared_ptr<Stream>& other : all_streams_) {
      if (other == stream || !other->blocking) continue;
      if (other->capture)
        Spoil(*other, cudaErrorStreamCaptureImplicit, "a blocking stream is capturing");
      follow(other);
    }
  } else if (stream->blocking) {
    follow(legacy_stream_);
  }
  push(std::move(entry));
}

void Card::AppendWork(const std::shared_ptr<Stream>& stream,
                      const std::shared_ptr<const Work>& work) {
  GetCounts().bytes_to_host += work->bytes_to_host;
  if (work->kind != Work::Kind::kEvent) {
    Append(stream, {.work = work});
    return;
  }
  Event& event = *events_.At(work->event);
  const auto time = std::make_shared<Time>();
  Append(stream, {.time = time});
  event = {.timed = event.timed, .mark = {stream, stream->queued}, .time = time};
}

void Card::Submit(cudaStream_t handle, Work work) {
  const auto shared = std::make_shared<const Work>(std::move(work));
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  if (stream->capture) {
    Require(!stream->capture->spoilt, cudaErrorStreamCaptureInvalidated);
    stream->capture->graph.push_back(shared);
  } else {
    AppendWork(stream, shared);
    ++GetCounts().submissions;
  }
}

void Card::Queue(cudaStream_t handle, std::function<void()> step) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  if (stream->capture) Stop("a graph that allocates or frees memory is not emulated");
  Append(stream, {.work = std::make_shared<const Work>(Work{.run = std::move(step)})});
}

void Card::SubmitGraph(cudaStream_t handle, const Graph& graph) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  RefuseIfCapturing(*stream);
  for (const std::shared_ptr<const Work>& work : graph) AppendWork(stream, work);
  ++GetCounts().submissions;
}

bool Card::RunOneEntry(const Mark& mark) {
  const std::lock_guard running(running_);
  std::unique_lock lock(state_);
  if (mark.reached()) return false;
  std::shared_ptr<Stream> stream = mark.stream;
  while (!stream->pending.front().after.reached()) stream = stream->pending.front().after.stream;
  const Entry entry = std::move(stream->pending.front());
  stream->pending.pop_front();
  lock.unlock();
  try {
    if (entry.time) *entry.time = std::chrono::steady_clock::now();
    if (entry.work && LastingError() == cudaSuccess) entry.work->run();
  } catch (const Fault& fault) {
    Poison(ErrorOf(fault));
  }
  lock.lock();
  ++stream->done;
  return true;
}

void Card::RunUntil(const Mark& mark) {
  while (RunOneEntry(mark)) {
  }
  Require(LastingError() == cudaSuccess, LastingError());
}

Card::Mark Card::EndOf(cudaStream_t handle) {
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  RefuseIfCapturing(*stream);
  CheckCaptures();
  if (stream == legacy_stream_) Append(stream, {});
  return {stream, stream->queued};
}

void Card::WaitForStream(cudaStream_t handle) {
  std::unique_lock lock(state_);
  const Mark mark = EndOf(handle);
  lock.unlock();
  RunUntil(mark);
}

void Card::QueryStream(cudaStream_t handle) {
  std::unique_lock lock(state_);
  const Mark mark = EndOf(handle);
  if (mark.reached()) return;
  const bool again = mark.stream->queried > mark.stream->done;
  mark.stream->queried = mark.count;
  Require(again, cudaErrorNotReady);
  lock.unlock();
  RunUntil(mark);
}

void Card::WaitForEvent(cudaEvent_t handle) {
  std::unique_lock lock(state_);
  const Mark mark = UncapturedEvent(handle).mark;
  CheckCaptures();
  lock.unlock();
  RunUntil(mark);
}

void Card::QueryEvent(cudaEvent_t handle) {
  std::unique_lock lock(state_);
  Event& event = UncapturedEvent(handle);
  CheckCaptures();
  if (event.mark.reached()) return;
  Require(std::exchange(event.queried, true), cudaErrorNotReady);
  lock.unlock();
  WaitForEvent(handle);
}

void Card::WaitForAll() {
  {
    const std::lock_guard lock(state_);
    for (const std::shared_ptr<Stream>& stream : all_streams_) RefuseIfCapturing(*stream);
  }
  AfterAll([] {});
}

void Card::AfterAll(const std::function<void()>& step) {
  std::vector<Mark> marks;
  {
    const std::lock_guard lock(state_);
    CheckCaptures();
    for (const std::shared_ptr<Stream>& stream : all_streams_)
      marks.push_back({stream, stream->queued});
  }
  for (const Mark& mark : marks) RunUntil(mark);
  WhileIdle(step);
}

void Card::WhileIdle(const std::function<void()>& step) {
  const std::lock_guard running(running_);
  step();
}

cudaEvent_t Card::CreateEvent(bool timed) {
  const std::lock_guard lock(state_);
  return events_.Add(std::make_shared<Event>(Event{.timed = timed}));
}

void Card::DestroyEvent(cudaEvent_t handle) {
  const std::lock_guard lock(state_);
  events_.Take(handle);
}

Card::Event& Card::UncapturedEvent(cudaEvent_t handle) {
  Event& event = *events_.At(handle);
  if (event.captured_in)
    Spoil(*event.captured_in, cudaErrorCapturedEvent, "its last record was captured");
  return event;
}

void Card::RecordEvent(cudaEvent_t handle, cudaStream_t stream_handle, bool external) {
  const auto work = std::make_shared<const Work>(Work{.kind = Work::Kind::kEvent, .event = handle});
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(stream_handle);
  Event& event = *events_.At(handle);
  if (!stream->capture) {
    Require(!external, cudaErrorIllegalState, "an external record needs a capture");
    AppendWork(stream, work);
    return;
  }
  Require(!stream->capture->spoilt, cudaErrorStreamCaptureInvalidated);
  if (external) {
    stream->capture->graph.push_back(work);
  } else {
    event.captured_in = stream;
  }
}

void Card::OrderAfterEvent(cudaStream_t stream_handle, cudaEvent_t handle) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(stream_handle);
  if (const std::shared_ptr<Stream>& source = events_.At(handle)->captured_in;
      source && source->capture) {
    if (source != stream) Stop("a capture of several streams is not emulated");
    return;
  }
  const Mark mark = UncapturedEvent(handle).mark;
  if (mark.stream == nullptr) return;
  if (stream->capture)
    Spoil(*stream, cudaErrorStreamCaptureIsolation, "the event is outside the capture");
  Append(stream, {.after = mark});
}

float Card::MillisecondsBetween(cudaEvent_t start_handle, cudaEvent_t end_handle) {
  const std::lock_guard lock(state_);
  const Event &start = UncapturedEvent(start_handle), &end = UncapturedEvent(end_handle);
  Require(start.timed && end.timed, cudaErrorInvalidResourceHandle, "an event does not keep time");
  Require(start.time && end.time, cudaErrorInvalidResourceHandle, "an event was never recorded");
  Require(start.mark.reached() && end.mark.reached(), cudaErrorNotReady);
  return std::chrono::duration<float, std::milli>(*end.time - *start.time).count();
}

void Card::BeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  Require(stream != legacy_stream_, cudaErrorStreamCaptureUnsupported,
          "the legacy stream cannot capture");
  Require(!stream->capture, cudaErrorIllegalState, "the stream is already capturing");
  stream->capture = {mode, std::this_thread::get_id()};
}

Graph Card::EndCapture(cudaStream_t handle) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  Require(stream->capture.has_value(), cudaErrorIllegalState, "the stream is not capturing");
  Capture capture = *std::exchange(stream->capture, std::nullopt);
  Require(
      capture.mode == cudaStreamCaptureModeRelaxed || capture.thread == std::this_thread::get_id(),
      cudaErrorStreamCaptureWrongThread, "another thread began the capture");
  Require(!capture.spoilt, cudaErrorStreamCaptureInvalidated);
  return std::move(capture.graph);
}

cudaStreamCaptureStatus Card::CaptureStatus(cudaStream_t handle) {
  const std::lock_guard lock(state_);
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  if (!stream->capture) return cudaStreamCaptureStatusNone;
  return stream->capture->spoilt ? cudaStreamCaptureStatusInvalidated
                                 : cudaStreamCaptureStatusActive;
}

void Card::Spoil(Stream& stream, cudaError_t error, const char* reason) {
  if (stream.capture) stream.capture->spoilt = true;
  throw Refusal{error, reason};
}

void Card::RefuseIfCapturing(Stream& stream) {
  if (stream.capture) Spoil(stream, cudaErrorStreamCaptureUnsupported, "a stream is capturing");
}

void Card::CheckCaptures() {
  for (const std::shared_ptr<Stream>& stream : all_streams_) {
    const std::optional<Capture>& capture = stream->capture;
    if (!capture || capture->mode == cudaStreamCaptureModeRelaxed) continue;
    if (capture->mode == cudaStreamCaptureModeGlobal ||
        capture->thread == std::this_thread::get_id()) {
      RefuseIfCapturing(*stream);
    }
  }
}

void Card::RefuseDuringCapture() {
  const std::lock_guard lock(state_);
  CheckCaptures();
}

Card& GetCard() {
  static auto* const card = new Card;
  return *card;
}

}  // namespace leeward::emulator
