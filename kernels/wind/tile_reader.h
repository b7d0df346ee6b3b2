// Brings tiles to the host in batches. What each needs from frame to frame stays on the device: its
// plan, and if it is quantised there, its coefficients.
#pragma once

#include <list>
#include <memory>

#include "kernels/wind/blender.h"
#include "kernels/wind/tile_kernels.h"

namespace leeward {

// Any thread may destroy it. Its reader then finds that its memory is free.
struct TileCapture {
  struct Resident;

  // What it takes on a GPU if it stays, with its share of a batch. Ask before the first read.
  int64_t BytesToStay() const;

  int level = 0;
  Vec3i place;
  BlendPlan plan;  // The reader takes it.
  bool has_new_plan = true;
  FlowTile tile;
  // If this is cleared before the first read, it keeps nothing on the device, and sends its plan at
  // every read.
  bool stays = true;
  // If this is set then, and it stays, the tile is quantised on the device. Reads then give
  // `change`, and not the tile's planes.
  std::optional<float> quality;
  codec::Terms change;
  std::shared_ptr<Resident*> resident;
};

class TileReader {
 public:
  // The device must outlive it. If `fetch` renumbers, as among ranks, plans stay on the host.
  TileReader(Device& device, FetchCells fetch, bool renumbers);
  ~TileReader();

  void Read(std::span<TileCapture* const> captures);
  // Takes back the memory of the captures that are gone.
  void Sweep();

 private:
  using Resident = TileCapture::Resident;

  void Settle(TileCapture& capture);
  void ReadBatch(std::span<TileCapture* const> captures);
  void BlendResident(std::span<TileCapture* const> captures);
  void BlendSent(std::span<TileCapture* const> captures);
  void Quantise(std::span<TileCapture* const> captures);
  void TakeChanges(std::span<TileCapture* const> captures);

  Device& device_;
  const FetchCells fetch_;
  const bool renumbers_;
  std::list<Resident> residents_, spare_;

  // Scratch.
  Blender sent_{device_};
  Buffer<BlendCells> blends_{device_};
  Buffer<float> samples_{device_};
  Buffer<TileJob> jobs_{device_};
  Buffer<uint16_t> index_of_rank_{device_};
  Buffer<codec::Term> terms_{device_}, packed_{device_};
  Buffer<TermCounts> counts_{device_};
  std::vector<float> host_samples_;
  std::vector<TermCounts> host_counts_;
  std::vector<codec::Term> host_terms_;
  double usual_terms_ = kTileCells;  // For each tile.
};

}  // namespace leeward
