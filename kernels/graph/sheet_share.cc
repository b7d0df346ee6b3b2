#include "kernels/graph/sheet_share.h"

#include <algorithm>

namespace leeward {
namespace {

// The busiest rank may have this many times its share, and a few bricks more.
constexpr double kMostUneven = 1.1, kSlackBricks = 2;

uint64_t Along(const Place2& brick) { return AlongCurve(brick.x, brick.y); }

}  // namespace

SheetShare::SheetShare(Device& device, Ranks& ranks, Sheet& sheet, Planes& state, Furnish furnish)
    : device_(device),
      ranks_(ranks),
      sheet_(sheet),
      state_(state),
      furnish_(std::move(furnish)),
      sent_(device),
      received_(device),
      shipment_(device, ranks) {}

int SheetShare::OwnerOf(const Place2& brick) const {
  const auto found = owners_.find(brick);
  return found != owners_.end() ? found->second : kAsleep;
}

void SheetShare::Add(const Place2& brick) { changed_ |= owners_.emplace(brick, kNew).second; }

void SheetShare::Remove(const Place2& brick) {
  changed_ |= owners_.erase(brick) > 0;
  if (sheet_.SlotOf(brick) != 0) sheet_.Remove(brick);
}

void SheetShare::Clear() {
  shipment_.Abandon();
  owners_.clear();
  sheet_.Clear();
  changed_ = true;
}

void SheetShare::Adopt() {
  struct Held {
    Place2 brick;
    int rank;
  };
  std::vector<Held> own;
  for (const auto& [brick, slot] : sheet_.slots()) own.push_back({brick, ranks_.rank()});
  for (const Held& held : ranks_.Join(own)) owners_[held.brick] = held.rank;
  // No cuts match such a split.
  cuts_ = {};
}

void SheetShare::Settle() {
  if (!std::exchange(changed_, false)) return;
  shipment_.Abandon();
  if (Recut()) Migrate();
  for (auto& [brick, owner] : owners_) {
    if (owner != kNew) continue;
    owner = cuts_.RankAt(Along(brick));
    if (owner == ranks_.rank()) Place(brick, true);
  }
  Arrange();
}

bool SheetShare::Recut() {
  std::vector<double> bricks(ranks_.size());
  for (const auto& [brick, owner] : owners_) ++bricks[cuts_.RankAt(Along(brick))];
  const double share = static_cast<double>(awake()) / ranks_.size();
  if (std::ranges::max(bricks) <= kMostUneven * share + kSlackBricks) return false;
  std::vector<CurveCuts::Work> work;
  work.reserve(owners_.size());
  for (const auto& [brick, owner] : owners_) work.push_back({Along(brick), 1});
  cuts_ = CurveCuts(std::move(work), ranks_.size());
  return true;
}

void SheetShare::Migrate() {
  const int floats = state_.floats();
  std::vector<std::vector<float>> leaving(ranks_.size());
  std::vector<std::vector<Place2>> coming(ranks_.size());
  for (auto& [brick, owner] : owners_) {
    const int next = cuts_.RankAt(Along(brick));
    if (owner == kNew || owner == next) continue;
    if (owner == ranks_.rank()) {
      leaving[next].resize(leaving[next].size() + floats);
      state_.Get(sheet_.SlotOf(brick), std::span(leaving[next]).last(floats));
      sheet_.Remove(brick);
    }
    if (next == ranks_.rank()) coming[owner].push_back(brick);
    owner = next;
  }
  const std::vector<std::vector<float>> states = ranks_.Trade(leaving);
  for (int peer = 0; peer < ranks_.size(); ++peer) {
    for (size_t first = 0; const Place2& brick : coming[peer]) {
      Place(brick);
      state_.Set(sheet_.SlotOf(brick), std::span(states[peer]).subspan(first, floats));
      first += floats;
    }
  }
}

void SheetShare::Place(const Place2& brick, bool is_new) {
  if (sheet_.SlotOf(brick) == 0) furnish_(brick, sheet_.Add(brick), is_new);
}

// A copy's own neighbours are needed too, so bricks that touch at a corner count.
void SheetShare::Arrange() {
  std::map<int, std::pair<std::set<Place2>, std::set<Place2>>> sent_and_received;
  std::vector<Place2> order, edge;
  std::set<Place2> copies;
  for (const auto& [brick, slot] : sheet_.slots()) {
    if (!Owns(brick)) continue;
    bool inner = true;
    for (int i = 0; i < 9; ++i) {
      const Place2 beside{brick.x + i % 3 - 1, brick.y + i / 3 - 1};
      const int owner = OwnerOf(beside);
      if (owner == kAsleep || owner == ranks_.rank()) continue;
      inner = false;
      sent_and_received[owner].first.insert(brick);
      sent_and_received[owner].second.insert(beside);
      copies.insert(beside);
    }
    (inner ? order : edge).push_back(brick);
  }
  inner_bricks_ = std::ssize(order);
  order.insert(order.end(), edge.begin(), edge.end());
  for (const auto& [brick, slot] : std::map(sheet_.slots())) {
    if (!Owns(brick) && !copies.contains(brick)) sheet_.Remove(brick);
  }
  for (const Place2& brick : copies) Place(brick);
  sheet_.Arrange(std::move(order), std::move(copies));

  std::vector<int32_t> sent, received;
  std::vector<Shipment::Peer> peers;
  for (const auto& [rank, lists] : sent_and_received) {
    for (const Place2& brick : lists.first) sent.push_back(sheet_.SlotOf(brick));
    for (const Place2& brick : lists.second) received.push_back(sheet_.SlotOf(brick));
    peers.push_back({rank, std::ssize(lists.first) * state_.floats(),
                     std::ssize(lists.second) * state_.floats()});
  }
  sent_.Assign(sent);
  received_.Assign(received);
  shipment_.Plan(std::move(peers));
}

void SheetShare::Send() {
  device_.ForEach(
      "sheet.halo", sent_.size() * state_.floats(),
      CopySlots{
          sent_.const_view(), {}, state_.floats(), state_.read().values, shipment_.outgoing()});
  shipment_.Start();
}

void SheetShare::Receive() {
  if (!shipment_.under_way()) return;
  device_.ForEach(
      "sheet.halo", received_.size() * state_.floats(),
      CopySlots{
          {}, received_.const_view(), state_.floats(), shipment_.Finish(), state_.write().values});
}

Sheet::Survey SheetShare::Join(const Sheet::Survey& own) {
  struct Sum {
    Place2 brick;
    double value;
  };
  std::vector<Sum> sums;
  sums.reserve(own.sums.size());
  for (const auto& [brick, value] : own.sums) sums.push_back({brick, value});
  Sheet::Survey all;
  for (const Sum& sum : ranks_.Join(sums))
    all.sums.emplace_hint(all.sums.end(), sum.brick, sum.value);
  const std::vector<Place2> wanted = ranks_.Join(std::vector(own.wanted.begin(), own.wanted.end()));
  all.wanted.insert(wanted.begin(), wanted.end());
  return all;
}

bool SheetShare::HasAll(std::span<const Place2> cells) const {
  return std::ranges::all_of(cells, [this](const Place2& cell) {
    const int owner = sheet_.Holds(cell) ? OwnerOf(cell.brick()) : kAsleep;
    return owner == kAsleep || owner == ranks_.rank();
  });
}

std::vector<float> SheetShare::Gather(int planes, std::span<const Place2> cells) {
  std::vector<int> owners;
  std::vector<std::vector<Place2>> wanted(ranks_.size());
  for (const Place2& cell : cells) {
    const int owner = sheet_.Holds(cell) ? OwnerOf(cell.brick()) : kAsleep;
    wanted[owners.emplace_back(owner == kAsleep ? ranks_.rank() : owner)].push_back(cell);
  }
  std::vector<std::vector<float>> lent;
  for (const std::vector<Place2>& asked : ranks_.Trade(wanted))
    lent.push_back(sheet_.Gather(state_, planes, asked));
  const std::vector<std::vector<float>> borrowed = ranks_.Trade(lent);
  std::vector<float> values;
  std::vector<int64_t> taken(ranks_.size());
  for (const int owner : owners) {
    const auto first = borrowed[owner].begin() + taken[owner]++ * planes;
    values.insert(values.end(), first, first + planes);
  }
  return values;
}

}  // namespace leeward
