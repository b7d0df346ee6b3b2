#include <algorithm>
#include <cstring>

#include "kernels/device/cuda_graphs.h"

namespace leeward {
namespace {

constexpr size_t kMostKnown = 128;
// Buffers that change places at each step give a sequence two forms.
constexpr size_t kMostVariants = 2;
// Events inside a graph slow it, so only one run in this many has them.
constexpr int64_t kRunsPerProfile = 256;

// Brings what `matches` to the front. If nothing does, that is a new entry, or else the oldest.
template <class Entry, class Matches>
bool BringForward(std::list<Entry>& entries, size_t most, const Matches& matches) {
  auto entry = std::ranges::find_if(entries, matches);
  const bool found = entry != entries.end();
  if (!found) entry = entries.size() < most ? entries.emplace(entry) : std::prev(entry);
  entries.splice(entries.begin(), entries, entry);
  return found;
}

}  // namespace

CudaGraphs::~CudaGraphs() { stream_.Free(program_); }

void CudaGraphs::Record(const Work& work, const BlockCode* block, const char* block_name) {
  const Dispatch& dispatch = work.dispatch;
  int member = -1;
  if (block != nullptr && dispatch.end - dispatch.begin <= block->most_items) {
    const auto found = std::ranges::find(block->members, work.code);
    if (found != block->members.end()) member = static_cast<int>(found - block->members.begin());
  }
  const size_t first = steps_.size(), bytes = sizeof(CudaStep) + (work.bytes + 15) / 16 * 16;
  const CudaStep step{static_cast<int32_t>(bytes),
                      member,
                      dispatch.begin,
                      dispatch.end,
                      dispatch.totals,
                      dispatch.stop};
  steps_.resize(first + bytes);
  std::memcpy(&steps_[first], &step, sizeof step);
  std::memcpy(&steps_[first + sizeof step], work.arguments, work.bytes);
  reduction_ = dispatch.reduction;

  if (member < 0) return nodes_.push_back({work.name, work.code, nullptr, first, steps_.size()});
  if (nodes_.empty() || nodes_.back().block != block)
    nodes_.push_back({block_name, nullptr, block, first});
  nodes_.back().last = steps_.size();
}

void CudaGraphs::Submit() {
  if (nodes_.empty()) return;
  if (std::ranges::any_of(nodes_, &Node::block)) UploadProgram();
  if (stream_.ok()) {
    Known& known = Find();
    known.runs++ % kRunsPerProfile == 0 ? RunProfiled(known) : Replay(known);
  }
  nodes_.clear();
  steps_.clear();
}

CudaGraphs::Known& CudaGraphs::Find() {
  // A graph must not outlive its memory, even if the same address is given out again.
  if (std::exchange(frees_, stream_.frees()) != stream_.frees()) known_.clear();
  if (!BringForward(known_, kMostKnown, [&](const Known& one) { return one.nodes == nodes_; }))
    known_.front() = {nodes_};
  return known_.front();
}

void CudaGraphs::UploadProgram() {
  steps_.resize(steps_.size() + kMostBlockStepBytes);
  if (steps_ == resident_) return;
  if (steps_.size() > program_bytes_) {
    stream_.Free(program_);
    program_bytes_ = std::max<size_t>(2 * steps_.size(), 1 << 20);
    program_ = static_cast<char*>(stream_.Allocate(program_bytes_));
    if (program_ == nullptr) stream_.Check("a sequence", cudaErrorMemoryAllocation);
  }
  resident_ = steps_;
  // Only a wait could make room, so until the staging has grown the driver must do without it.
  char* const staged = stream_.Stage(steps_.size());
  if (staged != nullptr) std::ranges::copy(steps_, staged);
  stream_.Submit("a sequence", [&] {
    return cudaMemcpyAsync(program_, staged != nullptr ? staged : steps_.data(), steps_.size(),
                           cudaMemcpyHostToDevice, stream_.handle());
  });
}

void CudaGraphs::Replay(Known& known) {
  const bool same = BringForward(known.variants, kMostVariants,
                                 [&](const Variant& one) { return one.steps == steps_; });
  Variant& variant = known.variants.front();
  if (!same) {
    variant.steps = steps_;
    Capture(variant.graph, nullptr);
  }
  const cudaEvent_t begin = stream_.Mark();
  Launch(variant.graph);
  stream_.Time({nullptr, known.profile, begin, stream_.Mark()});
}

// CUDA lets a graph finish before it frees it.
void CudaGraphs::RunProfiled(Known& known) {
  known.profile = std::make_shared<CudaStream::Profile>();
  Executable graph;
  Capture(graph, known.profile);
  Launch(graph);
}

void CudaGraphs::Launch(const Executable& graph) {
  stream_.Submit(nodes_.back().name,
                 [&] { return cudaGraphLaunch(graph.get(), stream_.handle()); });
}

void CudaGraphs::Capture(Executable& graph, const std::shared_ptr<CudaStream::Profile>& profile) {
  if (!stream_.Check("recording a graph",
                     cudaStreamBeginCapture(stream_.handle(), cudaStreamCaptureModeThreadLocal)))
    return;
  cudaEvent_t mark = profile ? stream_.Mark(true) : nullptr;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    if (!stream_.Check(node.name, Issue(node))) break;
    if (!profile || (index + 1 < nodes_.size() && nodes_[index + 1].name == node.name)) continue;
    const cudaEvent_t begin = std::exchange(mark, stream_.Mark(true));
    stream_.Time({node.name, profile, begin, mark});
  }
  cudaGraph_t captured = nullptr;
  if (stream_.Check("recording a graph", cudaStreamEndCapture(stream_.handle(), &captured))) {
    // An update fails where a library has chosen other kernels for another size.
    cudaGraphExecUpdateResultInfo result;
    if (!graph || cudaGraphExecUpdate(graph.get(), captured, &result) != cudaSuccess) {
      cudaGetLastError();
      cudaGraphExec_t made = nullptr;
      stream_.Check("making a graph", cudaGraphInstantiateWithFlags(&made, captured, 0));
      graph.reset(made);
    }
  }
  if (captured != nullptr) cudaGraphDestroy(captured);
}

int CudaGraphs::Issue(const Node& node) const {
  if (node.block != nullptr)
    return node.block->launch(program_ + node.first, program_ + node.last, stream_.handle());
  CudaStep step;
  std::memcpy(&step, &steps_[node.first], sizeof step);
  return node.code(&steps_[node.first + sizeof step],
                   {step.begin, step.end, step.totals, step.stop, reduction_, stream_.handle()});
}

}  // namespace leeward
