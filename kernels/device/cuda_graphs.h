// Records a sequence's work, and submits it as one CUDA graph.
//
// Graphs are kept by their list of kernels. One whose bytes are all the same is launched as it is.
// Otherwise the work is captured again, and updates a graph, which costs far less than making one.
#pragma once

#include <list>

#include "kernels/device/cuda_stream.h"

namespace leeward {

class CudaGraphs {
 public:
  // A launch, a copy or a library's call.
  struct Work {
    const char* name;
    KernelCode code;
    const void* arguments;
    size_t bytes;
    Dispatch dispatch;
  };

  // The stream must outlive it.
  explicit CudaGraphs(CudaStream& stream) : stream_(stream) {}
  CudaGraphs(const CudaGraphs&) = delete;
  CudaGraphs& operator=(const CudaGraphs&) = delete;
  ~CudaGraphs();

  // `block` may be null.
  void Record(const Work& work, const BlockCode* block, const char* block_name);
  size_t recorded_bytes() const { return steps_.size(); }
  void Submit();

 private:
  // One step, or several that run in a block.
  struct Node {
    const char* name;
    KernelCode code;
    const BlockCode* block;
    size_t first, last;  // In the steps' bytes.

    friend bool operator==(const Node&, const Node&) = default;
  };
  struct Destroy {
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };
  using Executable = std::unique_ptr<CUgraphExec_st, Destroy>;
  struct Variant {
    std::vector<char> steps;
    Executable graph;
  };
  struct Known {
    std::vector<Node> nodes;
    std::list<Variant> variants;  // The last used comes first.
    std::shared_ptr<CudaStream::Profile> profile;
    int64_t runs = 0;
  };

  Known& Find();
  void UploadProgram();
  void Replay(Known& known);
  void RunProfiled(Known& known);
  // With a profile, there are events between the names.
  void Capture(Executable& graph, const std::shared_ptr<CudaStream::Profile>& profile);
  int Issue(const Node& node) const;
  void Launch(const Executable& graph);

  CudaStream& stream_;
  std::vector<Node> nodes_;
  std::vector<char> steps_;
  void* reduction_ = nullptr;
  std::list<Known> known_;  // The last used comes first.
  int64_t frees_ = 0;       // The stream's, when those were last used.

  // The steps that blocks read, on the card and as they were last sent there.
  char* program_ = nullptr;
  size_t program_bytes_ = 0;
  std::vector<char> resident_;
};

}  // namespace leeward
