// Sorts emitters by the bricks that they touch.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/cell_graph.h"
#include "kernels/wind/emitter_kernel.h"
#include "kernels/wind/passages.h"

namespace leeward {

// For cells of that size in open air, which holds all of an actuator's shape.
PlacedEmitter PlaceEmitter(const Emitter& emitter, float cell_m);

class EmitterPlan {
 public:
  // Adds to each actuator's cover the air of this level that its force is spread over, as a share
  // of its shape's volume. Divided by the sum over all levels, the force is whole, whatever the
  // ground, the walls and the cells cut from the shape. `only_begun` leaves covers of 0 alone.
  void AddCovers(const CellMap& map, const Passages& passages, std::span<const Emitter> emitters,
                 std::span<float> covers, bool only_begun = false);

  // Each brick keeps its emitters in the order given. What lies outside the grid is left out. If
  // there are `numbers`, they give each of the map's bricks its number in the plan, or -1 to leave
  // it out. Actuators, and colliders no thicker than a cell, act for `small_steps` steps' worth.
  void Build(const CellMap& map, const Passages& passages, std::span<const Emitter> emitters,
             std::span<const float> covers, float small_steps, std::span<const int32_t> numbers);

  const std::vector<TouchedBrick>& touched() const { return touched_; }
  const std::vector<EmitterInBrick>& entries() const { return entries_; }
  const std::vector<PlacedEmitter>& placed() const { return placed_; }
  const std::vector<float>& reached() const { return reached_; }

 private:
  // The cells that one emitter can affect.
  struct Footprint {
    struct Piece {
      int32_t brick;
      Vec3i corner;  // The place of the brick's first cell.
      uint64_t rows;
    };

    // False if it has no air.
    bool Find(const CellMap& map, const Emitter& emitter);
    // Appends a plane for each piece, unless the emitter's air reaches every cell.
    bool Flood(const CellMap& map, const Passages& passages, const Emitter& emitter,
               std::vector<float>& reached);
    // `reached` is Flood's, or empty.
    float CoveredCells(const CellMap& map, std::span<const float> reached) const;

    PlacedEmitter placed;  // With only its geometry.
    Vec3d position;        // From the centre of the grid's first cell.
    Vec3i low, high;       // The first and last places.
    bool spills;           // Through an open side of the grid.
    std::vector<Piece> pieces;
    std::vector<int32_t> bricks;  // Scratch.
  };

  void GroupByBrick(size_t bricks);

  Footprint footprint_;
  std::vector<std::pair<int32_t, EmitterInBrick>> numbered_;
  std::vector<int32_t> counts_;  // For each brick. All 0 between calls.
  std::vector<int32_t> numbers_;
  std::vector<float> flooded_;

  std::vector<TouchedBrick> touched_;
  std::vector<EmitterInBrick> entries_;
  std::vector<PlacedEmitter> placed_;
  std::vector<float> reached_;
};

}  // namespace leeward
