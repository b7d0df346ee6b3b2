#include "server/scene/load_sink.h"

#include "server/scene/rigid_body.h"

namespace leeward {

void LoadSink::Add(Medium medium, uint64_t id, const Wrench& load, const Vec3d& at_m) {
  const auto origin = origins_m_.find(id >> kPartBits);
  const double size = Length(load.force_n) + Length(load.torque_nm);
  if (origin == origins_m_.end() || !(size > 0 && size < 1e30)) return;
  Wrench& sum = ticks_.back()[origin->first][static_cast<size_t>(medium)];
  sum.Add(load.force_n, at_m - origin->second);
  sum.torque_nm += load.torque_nm;
}

ContactLoads LoadSink::MeanOn(uint64_t id) const {
  ContactLoads mean;
  for (const auto& tick : ticks_) {
    const auto found = tick.find(id >> kPartBits);
    for (size_t medium = 0; found != tick.end() && medium < mean.size(); ++medium)
      mean[medium] = mean[medium] + found->second[medium] * (1.0 / std::ssize(ticks_));
  }
  return mean;
}

bool LoadSink::HasLoadOn(uint64_t id) const {
  return std::ranges::any_of(ticks_,
                             [&](const auto& tick) { return tick.contains(id >> kPartBits); });
}

void LoadSink::LeaveOut(uint64_t id) { left_out_.insert(id >> kPartBits); }

bool LoadSink::IsLeftOut(uint64_t id) const {
  return left_out_.contains(id >> kPartBits) || left_out_before_.contains(id >> kPartBits);
}

void LoadSink::BeginTick(size_t ticks_a_frame) {
  left_out_before_.swap(left_out_);
  left_out_.clear();
  origins_m_.clear();
  ticks_.emplace_back();
  while (ticks_.size() > ticks_a_frame) ticks_.pop_front();
}

void LoadSink::Admit(uint64_t id, const Vec3d& origin_m) { origins_m_[id >> kPartBits] = origin_m; }

}  // namespace leeward
