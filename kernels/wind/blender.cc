#include "kernels/wind/blender.h"

namespace leeward {

void Blender::Set(const BlendPlan& plan) {
  samples_ = WholeGroups(plan.size());
  for (size_t level = 0; level < plan.tables().size(); ++level) {
    if (level == tables_.size()) tables_.emplace_back(device_);
    const BlendPlan::Table& table = plan.tables()[level];
    tables_[level].first_row.Assign(table.first_row);
    tables_[level].sources.Assign(table.sources);
    tables_[level].weights.Assign(table.weights);
  }
}

void Blender::Run(Device& device, const char* name, std::span<const BlendSource> levels,
                  View<float> out, float density_scale) const {
  ForEachBlend(levels, out, density_scale,
               [&](const BlendCells& blend) { device.ForEach(name, samples_, blend); });
}

std::span<const float> BlendReader::Read(const BlendPlan& plan,
                                         std::span<const BlendSource> levels) {
  on_host_.resize(WholeGroups(plan.size()) * kFlowChannels);
  samples_.Resize(std::ssize(on_host_));
  blender_.Set(plan);
  blender_.Run(device_, "wind.average", levels, samples_.view());
  samples_.Read(0, on_host_);
  return on_host_;
}

std::vector<Flowf> BlendReader::ReadFlows(const BlendPlan& plan,
                                          std::span<const BlendSource> levels) {
  const std::span<const float> samples = Read(plan, levels);
  std::vector<Flowf> flows(plan.size());
  for (int64_t i = 0; i < plan.size(); ++i) flows[i] = FlowIn(samples, i);
  return flows;
}

}  // namespace leeward
