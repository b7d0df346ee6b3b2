#include "kernels/wind/cell_state.h"

#include <bit>
#include <numeric>

#include "kernels/wind/halo_kernel.h"

namespace leeward {
namespace {

std::vector<CellIndex> CellsOfBricks(int first, size_t floats) {
  std::vector<CellIndex> cells(floats / kFlowChannels);
  std::iota(cells.begin(), cells.end(), first * kBrickCells);
  return cells;
}

// So that most edits of the ground need no new arrays.
int64_t RoomFor(const RunMap& runs) { return runs.slots() + runs.slots() / 32; }

}  // namespace

template <class Self>
auto CellState::ArraysOf(Self& self) {
  std::vector<std::pair<decltype(&self.forces_), int>> arrays;
  arrays.reserve(kPlanes + 4);
  for (int plane = 0; plane < kPlanes; ++plane)
    arrays.emplace_back(&self.planes_[plane], ChannelsIn(plane));
  arrays.insert(arrays.end(), {{&self.old_densities_, 1},
                               {&self.forces_, 3},
                               {&self.spares_[0], 3},
                               {&self.spares_[1], 3}});
  return arrays;
}

void CellState::Allocate(Buffer<float>& array, int channels) const {
  array.Reserve(channels * room_);
  array.Resize(channels * runs_.slots());
}

CellState::CellState(Device& device, const RunMap& runs)
    : device_(device), runs_(runs), room_(RoomFor(runs)), old_densities_(device), forces_(device) {
  while (planes_.size() < kPlanes) planes_.emplace_back(device);
  while (spares_.size() < 2) spares_.emplace_back(device);
  for (const auto& [array, channels] : ArraysOf(*this)) Allocate(*array, channels);
  for (Buffer<float>& spare : spares_) spare.Zero();
}

CellState::CellState(const RunMap& runs, CellState& other, int64_t kept)
    : device_(other.device_),
      runs_(runs),
      room_(runs.slots() <= other.room_ ? other.room_ : RoomFor(runs)),
      planes_(std::move(other.planes_)),
      spares_(std::move(other.spares_)),
      old_densities_(device_),
      forces_(device_) {
  old_densities_.Swap(other.old_densities_);
  forces_.Swap(other.forces_);
  kept = std::min({kept, runs.slots(), other.runs_.slots()});
  const std::vector<float> ones(runs.slots() - kept, 1);
  for (const auto& [array, channels] : ArraysOf(*this)) {
    if (room_ > other.room_) {
      Buffer<float> larger(device_);
      Allocate(larger, channels);
      larger.CopyFrom(*array);
      array->Swap(larger);
    }
    array->Resize(channels * runs.slots());
    if (ones.empty() || !device_.status().ok()) continue;
    channels == 1 ? array->Write(kept, ones)
                  : device_.Zero(array->view().Part(channels * kept, channels * std::ssize(ones)));
  }
}

FlowPlanes<const float> CellState::now() const {
  FlowPlanes<const float> views;
  for (int plane = 0; plane < kPlanes; ++plane) views[plane] = planes_[plane].const_view();
  return views;
}

FlowPlanes<float> CellState::now() { return Next(0); }

FlowPlanes<float> CellState::before() { return Next(1 << kDensities); }

Buffer<float>& CellState::SpareFor(int plane, PlaneSet changed) {
  return plane == kDensities ? old_densities_ : spares_[std::popcount(changed % (1U << plane))];
}

FlowPlanes<float> CellState::Next(PlaneSet changed) {
  FlowPlanes<float> views;
  for (int plane = 0; plane < kPlanes; ++plane)
    views[plane] = ((changed >> plane & 1) != 0 ? SpareFor(plane, changed) : planes_[plane]).view();
  return views;
}

void CellState::Commit(PlaneSet changed) {
  for (int plane = 0; plane < kPlanes; ++plane) {
    if ((changed >> plane & 1) != 0) planes_[plane].Swap(SpareFor(plane, changed));
  }
}

void CellState::Forget() {
  old_densities_.CopyFrom(planes_[kDensities]);
  forces_.Zero();
}

void CellState::WriteBricks(int first, std::span<const float> bricks) {
  slots_.Assign(runs_.KeptSlotsOf(CellsOfBricks(first, bricks.size())));
  packed_.Assign(bricks);
  device_.ForEach("wind.fill", slots_.size(),
                  UnpackCells{slots_.const_view(), kAllPlanes, packed_.const_view(), now()});
}

void CellState::ReadBricks(int first, std::span<float> bricks) const {
  slots_.Assign(runs_.SlotsOf(CellsOfBricks(first, bricks.size())));
  packed_.Resize(std::ssize(bricks));
  device_.ForEach("wind.fill", slots_.size(),
                  PackCells{slots_.const_view(), kAllPlanes, now(), packed_.view()});
  packed_.Read(0, bricks);
}

DeviceArrays CellState::Saved(bool has_old_densities, bool has_forces) const {
  DeviceArrays arrays{&device_};
  for (const Buffer<float>& plane : planes_) arrays.parts.push_back(plane.const_view());
  arrays.parts.push_back((has_old_densities ? old_densities_ : planes_[kDensities]).const_view());
  arrays.parts.push_back((has_forces ? forces_ : planes_[kVelocities]).const_view());
  return arrays;
}

std::vector<float> CellState::ReadSaved(int brick) const {
  std::vector<float> saved(runs_.SlotsIn(brick) * kSavedChannels);
  std::span<float> rest = saved;
  for (const auto& [array, channels] : ArraysOf(*this)) {
    if (rest.empty()) break;
    array->Fetch(runs_.FirstSlot(brick) * channels, rest.first(runs_.SlotsIn(brick) * channels));
    rest = rest.subspan(runs_.SlotsIn(brick) * channels);
  }
  device_.Wait();
  return saved;
}

void CellState::Restore(std::span<const int32_t> bricks, std::span<const float> saved) {
  for (const int32_t brick : bricks) {
    const auto take = [&](Buffer<float>& array) {
      const int64_t channels = array.size() / runs_.slots();
      array.Write(runs_.FirstSlot(brick) * channels, saved.first(runs_.SlotsIn(brick) * channels));
      saved = saved.subspan(runs_.SlotsIn(brick) * channels);
    };
    for (Buffer<float>& plane : planes_) take(plane);
    take(old_densities_);
    take(forces_);
  }
}

}  // namespace leeward
