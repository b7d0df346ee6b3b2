// The runtime's functions for graphs. A graph is the chain of work that one stream captured.
#include <algorithm>

#include "tests/emulator/runtime/card.h"

namespace leeward::emulator {
namespace {

struct Graphs {
  std::mutex mutex;
  Handles<cudaGraph_t, Graph> captured;
  Handles<cudaGraphExec_t, Graph> instantiated;
};

cudaError_t CallWithGraphs(const char* function, const std::function<void(Graphs&)>& body) {
  static auto* const graphs = new Graphs;
  const std::lock_guard lock(graphs->mutex);
  return Call(function, [&] { body(*graphs); });
}

cudaGraphExecUpdateResult Compare(const Graph& old_graph, const Graph& new_graph) {
  if (old_graph.size() != new_graph.size()) return cudaGraphExecUpdateErrorTopologyChanged;
  const bool alike = std::ranges::equal(old_graph, new_graph, {}, &Work::kind, &Work::kind);
  return alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorNodeTypeChanged;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return Call(__func__, [&] { GetCard().BeginCapture(stream, mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = nullptr;
  return CallWithGraphs(__func__, [&](Graphs& graphs) {
    *graph = graphs.captured.Add(std::make_shared<Graph>(GetCard().EndCapture(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return Call(__func__, [&] { *status = GetCard().CaptureStatus(stream); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                          unsigned long long) {
  return CallWithGraphs(__func__, [&](Graphs& graphs) {
    *instance = graphs.instantiated.Add(std::make_shared<Graph>(*graphs.captured.At(graph)));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(instance, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return CallWithGraphs(__func__, [&](Graphs& graphs) {
    Require(outcome != nullptr);
    Graph& old_graph = *graphs.instantiated.At(instance);
    const Graph& new_graph = *graphs.captured.At(graph);
    *outcome = {.result = Compare(old_graph, new_graph)};
    Require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    old_graph = new_graph;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return CallWithGraphs(__func__, [&](Graphs& graphs) {
    GetCard().SubmitGraph(stream, *graphs.instantiated.At(instance));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return CallWithGraphs(__func__, [&](Graphs& graphs) { graphs.captured.Take(graph); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  return CallWithGraphs(__func__, [&](Graphs& graphs) { graphs.instantiated.Take(instance); });
}

}  // extern "C"
}  // namespace leeward::emulator
