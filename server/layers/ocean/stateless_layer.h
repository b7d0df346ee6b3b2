// A layer that only sends tiles. It has no commands, and nothing to step or to save.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

class StatelessLayer : public Layer {
 public:
  std::unique_ptr<LayerEdit> Edit(SceneEdit& /*scene*/) override { return nullptr; }
  absl::Status Advance(const Tick& /*tick*/, Deadline& /*deadline*/) override {
    return absl::OkStatus();
  }
  bool sound() const override { return true; }
  void Recover(const LayerSnapshot* /*last_good*/) override {}
  void Save(LayerSnapshot& /*snapshot*/) const override {}
  absl::Status Restore(const LayerSnapshot& /*snapshot*/, uint64_t /*tick*/) override {
    return absl::OkStatus();
  }
  absl::Status Sample(const v1::SampleRequest& /*request*/,
                      v1::SampleResponse& /*response*/) override {
    return absl::OkStatus();
  }
  void Report(v1::LayerState& /*state*/) const override {}
  LayerStats stats() const override { return {}; }
  LayerLedger Audit() override { return {}; }
};

}  // namespace leeward
