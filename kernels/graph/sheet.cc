#include "kernels/graph/sheet.h"

#include <algorithm>
#include <numeric>

namespace leeward {

void Planes::Unweave(std::span<const float> brick, std::span<float> values) {
  const ReadPlanes layout{{}, static_cast<int>(brick.size() / kSheetCells)};
  for (int first = 0; first < std::ssize(brick); first += kSheetSide) {
    std::copy_n(&brick[layout.At(0, first / kSheetCells, first % kSheetCells)], kSheetSide,
                &values[first]);
  }
}

void Planes::Get(int slot, std::span<float> values) const {
  std::vector<float> rows(floats());
  buffer_.Read(int64_t{slot} * floats(), rows);
  Unweave(rows, values);
}

void Planes::Set(int slot, std::span<const float> values) {
  std::vector<float> rows(floats());
  for (int first = 0; first < floats(); first += kSheetSide) {
    std::copy_n(&values[first], kSheetSide,
                &rows[read().At(0, first / kSheetCells, first % kSheetCells)]);
  }
  buffer_.Write(int64_t{slot} * floats(), rows);
}

Sheet::Sheet(Device& device, Place2 cells, int most_bricks)
    : device_(device),
      cells_(cells),
      most_bricks_(most_bricks),
      bricks_(device),
      indices_(device),
      results_(device) {}

Planes& Sheet::AddPlanes(int planes) {
  Planes& added = planes_.emplace_back(device_, planes);
  added.buffer_.Assign(std::vector<float>(added.floats()));
  return added;
}

int Sheet::SlotOf(const Place2& brick) const {
  const auto found = index_.find(std::pair(brick.x, brick.y));
  return found != index_.end() ? found->second : 0;
}

void Sheet::Grow() {
  const int capacity = std::min(capacity_ + std::max(capacity_ / 2, 16), most_bricks_ + 1);
  for (Planes& planes : planes_) {
    Buffer<float> larger(device_, int64_t{capacity} * planes.floats());
    larger.CopyFrom(planes.buffer_);
    planes.buffer_.Swap(larger);
  }
  for (int slot = capacity - 1; slot >= capacity_; --slot) free_.push_back(slot);
  capacity_ = capacity;
}

int Sheet::Add(const Place2& brick) {
  if (full() || !Holds(brick.CellAt(0)) || SlotOf(brick) != 0) return 0;
  if (free_.empty()) Grow();
  const int slot = slots_[brick] = index_[{brick.x, brick.y}] = free_.back();
  free_.pop_back();
  changed_ = true;
  return slot;
}

void Sheet::Clear() {
  while (!slots_.empty()) Remove(slots_.begin()->first);
}

void Sheet::Remove(Place2 brick) {
  free_.push_back(slots_.extract(brick).mapped());
  index_.erase(std::pair(brick.x, brick.y));
  copies_.erase(brick);
  changed_ = true;
}

void Sheet::Arrange(std::vector<Place2> own, std::set<Place2> copies) {
  order_ = std::move(own);
  copies_ = std::move(copies);
  order_.insert(order_.end(), copies_.begin(), copies_.end());
  arranged_ = changed_ = true;
}

View<const SheetBrick> Sheet::bricks() {
  if (std::exchange(changed_, false)) {
    if (!arranged_) {
      order_.clear();
      for (const auto& [place, slot] : slots_) order_.push_back(place);
    }
    LW_ASSERT(order_.size() == slots_.size());
    std::vector<SheetBrick> bricks;
    for (const Place2& place : order_) {
      SheetBrick& brick = bricks.emplace_back(SheetBrick{SlotOf(place)});
      for (int side = 0; side < kSides; ++side) brick.beside[side] = SlotOf(place.Toward(side));
    }
    bricks.emplace_back();  // For prefetching, and to fill the survey's last group of items.
    bricks_.Assign(bricks);
  }
  return bricks_.const_view();
}

Sheet::Survey Sheet::Look(const Planes& state, const Activity& activity, float waking) {
  const int64_t own = this->items() / kSheetCells, items = WholeGroups(own * kSheetSide);
  std::vector<float> findings(SurveySheet::kFindings * items);
  results_.Resize(std::ssize(findings));
  device_.ForEach("sheet.survey", items,
                  SurveySheet{bricks(), state.read(), activity, results_.view()});
  results_.Read(0, findings);

  Survey survey;
  int64_t first = 0;
  for (const Place2& place : std::span(order_).first(own)) {
    const auto columns = [&](int finding) {
      return std::span(findings).subspan(finding * items + first, kSheetSide);
    };
    const std::span sums = columns(SurveySheet::kSum);
    survey.sums.emplace_hint(survey.sums.end(), place, std::reduce(sums.begin(), sums.end(), 0.0));
    for (const auto& [north, finding] : {std::pair(-1, SurveySheet::kSouthPeak),
                                         {0, SurveySheet::kPeak},
                                         {1, SurveySheet::kNorthPeak}}) {
      const std::span row = columns(finding);
      for (const auto& [east, part] :
           {std::pair(-1, row.first(kSheetMargin)), {0, row}, {1, row.last(kSheetMargin)}}) {
        const Place2 beside{place.x + east, place.y + north};
        const float peak = std::ranges::max(part);
        if (peak > waking || (peak > waking / 4 && SlotOf(beside) != 0))
          survey.wanted.insert(beside);
      }
    }
    first += kSheetSide;
  }
  std::erase_if(survey.wanted, [&](const Place2& brick) { return !Holds(brick.CellAt(0)); });
  return survey;
}

std::vector<float> Sheet::Gather(const Planes& state, int planes, std::span<const Place2> cells) {
  std::vector<int32_t> indices(WholeGroups(std::ssize(cells)));
  Place2 brick{-1, -1};
  for (int slot = 0, i = 0; i < std::ssize(cells); ++i) {
    if (!Holds(cells[i])) continue;
    if (std::exchange(brick, cells[i].brick()) != cells[i].brick()) slot = SlotOf(brick);
    indices[i] = slot * kSheetCells + cells[i].in_brick();
  }
  std::vector<float> by_plane(planes * indices.size()), by_cell(planes * cells.size());
  indices_.Assign(indices);
  results_.Resize(std::ssize(by_plane));
  device_.ForEach("sheet.gather", indices_.size(),
                  GatherCells{indices_.const_view(), state.read(), planes, results_.view()});
  results_.Read(0, by_plane);
  for (size_t i = 0; i < cells.size(); ++i) {
    for (int plane = 0; plane < planes; ++plane) {
      by_cell[i * planes + plane] = by_plane[plane * indices.size() + i];
    }
  }
  return by_cell;
}

}  // namespace leeward
