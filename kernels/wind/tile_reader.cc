#include "kernels/wind/tile_reader.h"

#include <algorithm>

namespace leeward {
namespace {

// A small batch stays in a CPU's cache, and fits on a card that is full. A large one takes 100 MB.
constexpr size_t kSmallBatchTiles = 8, kLargeBatchTiles = 1024;
// A moving client's new tiles take these, and allocate nothing.
constexpr size_t kMostSpare = 96;

bool IsQuantised(const TileCapture* capture) { return capture->stays && capture->quality; }

}  // namespace

struct TileCapture::Resident {
  explicit Resident(Device& device) : blender(device), quantiser(device) {}

  Blender blender;
  Buffer<codec::Quantiser> quantiser;
  std::weak_ptr<Resident*> owner;
};

int64_t TileCapture::BytesToStay() const {
  size_t bytes = sizeof(codec::Quantiser) + kTileFloats * (sizeof(float) + 2 * sizeof(codec::Term));
  for (const BlendPlan::Table& table : plan.tables())
    bytes += std::span(table.sources).size_bytes() + std::span(table.weights).size_bytes();
  return static_cast<int64_t>(bytes);
}

TileReader::TileReader(Device& device, FetchCells fetch, bool renumbers)
    : device_(device), fetch_(std::move(fetch)), renumbers_(renumbers) {}

TileReader::~TileReader() = default;

void TileReader::Sweep() {
  for (auto next = residents_.begin(); next != residents_.end();) {
    if (const auto resident = next++; resident->owner.expired())
      spare_.splice(spare_.begin(), residents_, resident);
  }
  while (spare_.size() > kMostSpare) spare_.pop_back();
}

void TileReader::Settle(TileCapture& capture) {
  if (spare_.empty()) spare_.emplace_back(device_);
  residents_.splice(residents_.begin(), spare_, spare_.begin());
  Resident& resident = residents_.front();
  resident.owner = capture.resident = std::make_shared<Resident*>(&resident);
  resident.quantiser.Resize(capture.quality ? 1 : 0);
  resident.quantiser.Zero();
}

void TileReader::Read(std::span<TileCapture* const> captures) {
  Sweep();
  std::vector<TileCapture*> staying, others;
  for (TileCapture* capture : captures) {
    (capture->stays ? staying : others).push_back(capture);
    if (capture->stays && !capture->resident) Settle(*capture);
    if (std::exchange(capture->has_new_plan, false) && capture->stays && !renumbers_)
      (*capture->resident)->blender.Set(std::exchange(capture->plan, BlendPlan()));
    capture->change = {};
  }
  std::ranges::stable_partition(staying, IsQuantised);
  const auto read = [this](std::span<TileCapture* const> all, size_t most) {
    for (size_t first = 0; first < all.size(); first += most)
      ReadBatch(all.subspan(first, std::min(most, all.size() - first)));
  };
  read(staying, device_.is_asynchronous() ? kLargeBatchTiles : kSmallBatchTiles);
  read(others, kSmallBatchTiles);
}

// Those that are quantised come first.
void TileReader::ReadBatch(std::span<TileCapture* const> captures) {
  const auto quantised = captures.first(std::ranges::count_if(captures, IsQuantised));
  const auto plain = captures.subspan(quantised.size());
  samples_.Resize(std::ssize(captures) * kTileFloats);
  if (!device_.status().ok()) return;
  renumbers_ || !captures.front()->stays ? BlendSent(captures) : BlendResident(captures);
  Quantise(quantised);
  host_samples_.resize(plain.size() * kTileFloats);
  samples_.Read(std::ssize(quantised) * kTileFloats, host_samples_);
  TakeChanges(quantised);
  const float* run = host_samples_.data();
  for (TileCapture* capture : plain) {
    for (int cell = 0; cell < kTileCells; cell += kRunCells) {
      for (auto& plane : capture->tile.planes) {
        std::copy_n(run, kRunCells, plane + cell);
        run += kRunCells;
      }
    }
  }
}

// A tile has a blend for each level that it reads, and each adds to the one before.
void TileReader::BlendResident(std::span<TileCapture* const> captures) {
  BlendPlan none;
  const std::vector<BlendSource> levels = fetch_(none);
  std::vector<std::vector<BlendCells>> turns(levels.size());
  for (int64_t tile = 0; tile < std::ssize(captures); ++tile) {
    auto turn = turns.begin();
    (*captures[tile]->resident)
        ->blender.ForEachBlend(levels, samples_.view().Part(tile * kTileFloats, kTileFloats), 1,
                               [&](const BlendCells& blend) { turn++->push_back(blend); });
  }
  for (const std::vector<BlendCells>& blends : turns) {
    blends_.Assign(blends);
    device_.ForEach("wind.average", blends_.size() * kTileCells, BlendTiles{blends_.const_view()});
  }
}

void TileReader::BlendSent(std::span<TileCapture* const> captures) {
  BlendPlan all = captures.front()->plan;
  for (const TileCapture* capture : captures.subspan(1)) all.Append(capture->plan);
  const std::vector<BlendSource> levels = fetch_(all);
  sent_.Set(all);
  sent_.Run(device_, "wind.average", levels, samples_.view());
}

// It fetches as many terms as there usually are, so that one wait mostly does.
void TileReader::Quantise(std::span<TileCapture* const> captures) {
  const int64_t tiles = std::ssize(captures);
  if (tiles == 0) return;
  std::vector<TileJob> jobs;
  for (const TileCapture* capture : captures) {
    jobs.push_back({samples_.view().Part(std::ssize(jobs) * kTileFloats, kTileFloats),
                    (*capture->resident)->quantiser.view(), capture->quality.value_or(1)});
  }
  if (index_of_rank_.size() == 0) index_of_rank_.Assign(codec::kScan.index_of_rank);
  jobs_.Assign(jobs);
  counts_.Resize(tiles);
  if (terms_.size() < tiles * kTileFloats) {
    for (Buffer<codec::Term>* terms : {&terms_, &packed_}) terms->Resize(tiles * kTileFloats);
    packed_.Zero();
  }
  device_.ForEach("wind.quantise", tiles * kItemGroup,
                  QuantiseTiles{jobs_.const_view(), index_of_rank_.const_view(), terms_.view(),
                                counts_.view()});
  device_.ForEach("wind.quantise", tiles * kItemGroup,
                  PackTerms{counts_.const_view(), terms_.const_view(), packed_.view()});
  host_counts_.resize(tiles);
  host_terms_.resize(tiles * static_cast<int64_t>(std::min<double>(usual_terms_, kTileFloats)));
  counts_.Fetch(0, host_counts_);
  packed_.Fetch(0, host_terms_);
}

void TileReader::TakeChanges(std::span<TileCapture* const> captures) {
  if (captures.empty() || !device_.status().ok()) return;
  const size_t fetched = host_terms_.size();
  size_t all = 0;
  for (const TermCounts& counts : host_counts_) all += counts.all;
  const double each = static_cast<double>(all) / static_cast<double>(captures.size());
  usual_terms_ = std::max(1.5 * each + 16, usual_terms_ / 2);
  if (all > fetched) {
    host_terms_.resize(all);
    packed_.Read(static_cast<int64_t>(fetched), std::span(host_terms_).subspan(fetched));
    if (!device_.status().ok()) return;
  }
  std::span<const codec::Term> terms(host_terms_);
  for (size_t tile = 0; tile < captures.size(); ++tile) {
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      const int count = host_counts_[tile].of_channel[channel];
      captures[tile]->change.Add(terms.first(count));
      captures[tile]->change.EndChannel(channel);
      terms = terms.subspan(count);
    }
  }
}

}  // namespace leeward
