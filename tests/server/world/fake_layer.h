// A layer with no solver.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/world/simulation.h"
#include "tests/server/stream/fakes.h"

namespace leeward::testing {

// Handles one kind of command, and counts those that it applies. A MoveEmitter of "bad" is
// refused, and one of any other name has that name as its notice.
class FakeLayer : public Layer {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit FakeLayer(v1::Command::ActionCase action) : action_(action) {
    handles = [action](const v1::Command& command) { return command.action_case() == action; };
    source_.content = [this](const TileKey&) { return applied; };
  }

  void Describe(v1::LayerInfo& info) const override {
    source_.Describe(info, std::to_string(action_));
  }
  TileSource& tiles() override { return source_; }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& /*scene*/) override {
    return std::make_unique<Batch>(*this);
  }

  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    return advance(tick.number, tick.time_s, deadline.time());
  }
  bool sound() const override { return true; }
  void Recover(const LayerSnapshot* /*last_good*/) override {}
  void Save(LayerSnapshot& snapshot) const override { snapshot.message = std::to_string(applied); }
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t /*tick*/) override {
    applied = std::stoi(snapshot.message);
    return absl::OkStatus();
  }
  // The density is the number of commands applied.
  absl::Status Sample(const v1::SampleRequest& /*request*/, v1::SampleResponse& response) override {
    for (auto& sample : *response.mutable_samples()) sample.mutable_wind()->set_density(applied);
    return absl::OkStatus();
  }
  void Report(v1::LayerState& state) const override { state.set_lag_s(layer_stats.lag_s); }
  LayerStats stats() const override { return layer_stats; }
  LayerLedger Audit() override { return {}; }

  std::function<absl::Status(uint64_t tick, double time_s, Time)> advance =
      [](uint64_t, double, Time) { return absl::OkStatus(); };
  LayerStats layer_stats;
  MemoryLease memory;
  int applied = 0;

 private:
  struct Batch : LayerEdit {
    explicit Batch(FakeLayer& layer) : layer(layer) {}
    absl::Status Add(const v1::Command& command, std::string& notice) override {
      ++commands;
      notice = command.move_emitter().name();
      return notice == "bad" ? absl::NotFoundError("no such emitter") : absl::OkStatus();
    }
    void Commit() override { layer.applied += commands; }
    FakeLayer& layer;
    int commands = 0;
  };

  const v1::Command::ActionCase action_;
  FakeSource source_;
};

// The first layer handles SetWeather, and the second MoveEmitter.
inline WorldParts FakeParts() {
  WorldParts parts{.terrain = std::make_shared<Terrain>()};
  parts.layers.push_back(std::make_unique<FakeLayer>(v1::Command::kSetWeather));
  parts.layers.push_back(std::make_unique<FakeLayer>(v1::Command::kMoveEmitter));
  return parts;
}

inline FakeLayer& LayerOf(const WorldParts& parts, int index) {
  return static_cast<FakeLayer&>(*parts.layers[index]);
}

}  // namespace leeward::testing
