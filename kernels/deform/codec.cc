#include "kernels/deform/codec.h"

#include <algorithm>

#include "kernels/codec/even_numbers.h"

namespace leeward::deform {
namespace {

constexpr size_t kMostNeighbours = 8;
constexpr int kMostIndices = 24 * kMostShownVertices;
constexpr double kKeptErrorM = 0.0047;

absl::Status Damaged() {
  return absl::DataLossError("a deformable's tile is damaged; start a new stream");
}

bool InRange(const Vec3i& v) {
  return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}) <= kMostSteps;
}

// A place at rest continues the line through the last two, and an index its own corner's in the
// elements four and eight before.
template <class Coder>
bool WalkTopology(Coder& coder, Topology& topology) {
  codec::SignedModel head, rest_models[3], index_models[3];
  for (int axis = 0; axis < 3; ++axis)
    topology.base[axis] = coder.Signed(topology.base[axis], head);
  const int corners = topology.corners = coder.Signed(topology.corners, head);
  const int vertices = coder.Signed(static_cast<int>(topology.rests.size()), head);
  const int indices = coder.Signed(static_cast<int>(topology.indices.size()), head);
  if (!InRange(topology.base) || corners < 2 || corners > 3 || vertices < 1 ||
      vertices > kMostShownVertices || indices < 0 ||
      indices > std::min(kMostIndices, 48 * vertices) || indices % corners != 0)
    return false;
  std::vector<Vec3i>& rests = topology.rests;
  rests.resize(vertices);
  topology.indices.resize(indices);
  for (int index = 0; index < vertices; ++index) {
    const Vec3i guess = index < 2 ? Vec3i{} : rests[index - 1] * 2 - rests[index - 2];
    for (int axis = 0; axis < 3; ++axis)
      rests[index][axis] =
          guess[axis] + coder.Signed(rests[index][axis] - guess[axis], rest_models[axis]);
    if (!InRange(rests[index])) return false;
  }
  const auto at = [&](int place) {
    return place < 0 ? 0 : static_cast<int>(topology.indices[place]);
  };
  for (int place = 0; place < indices; ++place) {
    const int guess = 2 * at(place - 4 * corners) - at(place - 8 * corners);
    const int index = guess + coder.Signed(at(place) - guess, index_models[place % corners]);
    if (index < 0 || index >= vertices) return false;
    topology.indices[place] = index;
  }
  return true;
}

// Those of each vertex that come before a limit are of use, so the lowest are kept.
std::vector<std::vector<int>> NeighboursOf(const Topology& topology) {
  std::vector<std::vector<int>> neighbours(topology.rests.size());
  for (size_t place = 0; place < topology.indices.size(); ++place) {
    const size_t next =
        (place + 1) % topology.corners == 0 ? place + 1 - topology.corners : place + 1;
    neighbours[topology.indices[place]].push_back(static_cast<int>(topology.indices[next]));
    neighbours[topology.indices[next]].push_back(static_cast<int>(topology.indices[place]));
  }
  for (std::vector<int>& list : neighbours) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
    list.resize(std::min(list.size(), kMostNeighbours));
  }
  return neighbours;
}

}  // namespace

std::string EncodeTopology(const Topology& topology) {
  codec::Writer writer;
  Topology copy = topology;
  WalkTopology(writer, copy);
  return std::move(writer).Finish();
}

absl::StatusOr<Topology> DecodeTopology(std::string_view bytes) {
  codec::Reader reader(bytes);
  Topology topology;
  if (WalkTopology(reader, topology) && reader.EndedCleanly()) return topology;
  return Damaged();
}

// The guides are those that fit best at rest, and of equals the first parallelogram before any
// line.
VertexCodec::VertexCodec(Topology topology)
    : topology_(std::move(topology)), guides_(topology_.rests.size()) {
  const std::vector<std::vector<int>> neighbours = NeighboursOf(topology_);
  const std::vector<Vec3i>& rests = topology_.rests;
  for (int vertex = 1; vertex < std::ssize(rests); ++vertex) {
    int64_t least = INT64_MAX;
    const auto consider = [&](int a, int b, int c) {
      if (std::max({a, b, c}) >= vertex) return;
      const Vec3<int64_t> miss = Cast<int64_t>(rests[a] + rests[b] - rests[c] - rests[vertex]);
      // Rounding alone can miss by two steps on each axis.
      const int64_t cost = 2 * std::max<int64_t>(Dot(miss, miss), 12) + (a == b ? 1 : 0);
      if (cost < least) guides_[vertex] = {a, b, c};
      least = std::min(least, cost);
    };
    consider(vertex - 1, vertex - 1, vertex - 1);
    for (const int a : neighbours[vertex]) {
      for (const int b : neighbours[vertex]) {
        for (const int c : neighbours[a]) consider(a, b, c);
      }
    }
  }
}

std::vector<Vec3i> VertexCodec::Quantise(const std::vector<Vec3d>& places_m,
                                         const std::vector<Vec3i>* before) const {
  std::vector<Vec3i> steps(places_m.size());
  for (size_t index = 0; index < steps.size(); ++index) {
    const Vec3d exact = (places_m[index] - PlaceOf({})) / kStepM;
    for (int axis = 0; axis < 3; ++axis)
      steps[index][axis] =
          static_cast<int>(std::lround(Clamp<double>(exact[axis], -kMostSteps, kMostSteps)));
    if (before != nullptr && Length(Cast<double>((*before)[index]) - exact) * kStepM < kKeptErrorM)
      steps[index] = (*before)[index];
  }
  return steps;
}

// It predicts either each place or each change of place from the guides'. The size of the last miss
// on the same axis, and of the last on any, choose the model.
template <class Coder>
bool VertexCodec::Walk(Coder& coder, bool by_change, const std::vector<Vec3i>* before,
                       std::vector<Vec3i>& after) const {
  codec::Chance mode = codec::SignedModel::kEven;
  if (before != nullptr) by_change = coder.Bit(by_change, mode);
  codec::SignedModel models[5];
  const auto old = [&](int index) { return by_change ? (*before)[index] : Vec3i{}; };
  Vec3i last;
  for (int index = 0; index < std::ssize(after); ++index) {
    const auto [a, b, c] = guides_[index];
    const Vec3i guess =
        old(index) +
        (index == 0 ? Vec3i{} : after[a] - old(a) + after[b] - old(b) - after[c] + old(c));
    for (int axis = 0; axis < 3; ++axis) {
      const int spread = std::min(codec::ClassOf(last[axis] + last[(axis + 2) % 3] / 2), 4);
      const int miss = coder.Signed(after[index][axis] - guess[axis], models[spread]);
      after[index][axis] = guess[axis] + miss;
      last[axis] = std::min(std::abs(miss), 64);
    }
    if (!InRange(after[index])) return false;
  }
  return true;
}

std::string VertexCodec::Encode(const std::vector<Vec3i>* before,
                                const std::vector<Vec3i>& after) const {
  const auto encode = [&](bool by_change) {
    codec::Writer writer;
    std::vector<Vec3i> copy = after;
    Walk(writer, by_change, before, copy);
    return std::move(writer).Finish();
  };
  std::string by_place = encode(false);
  if (before == nullptr) return by_place;
  std::string by_change = encode(true);
  return by_change.size() < by_place.size() ? by_change : by_place;
}

absl::StatusOr<std::vector<Vec3i>> VertexCodec::Decode(const std::vector<Vec3i>* before,
                                                       std::string_view bytes) const {
  codec::Reader reader(bytes);
  std::vector<Vec3i> after(guides_.size());
  if (Walk(reader, false, before, after) && reader.EndedCleanly()) return after;
  return Damaged();
}

}  // namespace leeward::deform
