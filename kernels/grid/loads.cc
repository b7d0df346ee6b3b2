#include "kernels/grid/loads.h"

namespace leeward::grid {

LoadBox SolidLoads::BoxOf(int32_t owner, const Vec3f& centre, const Bounds& cells) const {
  // A solid has a claim on the cells around each node within a cell of it. A static one may also
  // have been thickened.
  const Bounds reach = cells.Grown(owner < 0 ? 2 + kLeastWall / 2 : 2);
  const Vec3i& last = frame_.params().box.cells;
  LoadBox box{.owner = owner, .centre = centre};
  for (int axis = 0; axis < 3; ++axis) {
    box.first[axis] = static_cast<int>(Clamp<double>(reach.low[axis] + 1, 1, last[axis]));
    box.size[axis] =
        static_cast<int>(Clamp<double>(reach.high[axis] - 1, box.first[axis], last[axis])) -
        box.first[axis] + 1;
  }
  return box;
}

void SolidLoads::AddStatic(int32_t number, const PlacedSolid& placed) {
  if (statics_.contains(number)) return;
  const Bounds& bounds_m = placed.bounds();
  statics_[number] = BoxOf(
      OwnerOfStatic(number), frame_.ToCells(placed.solid().placement.origin),
      {Cast<double>(frame_.ToCells(bounds_m.low)), Cast<double>(frame_.ToCells(bounds_m.high))});
}

void SolidLoads::Sum(SumLoads kernel, std::span<const CellEmitter> colliders, bool with_static) {
  ids_.clear();
  host_boxes_.clear();
  int32_t rows = 0;
  const auto add = [&](uint64_t id, LoadBox box) {
    box.first_row = std::exchange(rows, rows + box.size.y * box.size.z);
    ids_.push_back(id);
    host_boxes_.push_back(box);
  };
  for (int32_t index = 0; index < std::ssize(colliders); ++index) {
    const CellEmitter& collider = colliders[index];
    LoadBox box = BoxOf(index, collider.centre, collider.bounds());
    box.substance = collider.substance;
    add(collider.id, box);
  }
  if (with_static) {
    for (const auto& [number, box] : statics_) add(number, box);
  }
  if (rows == 0) return;
  boxes_.Assign(host_boxes_);
  rows_.Resize(rows);
  host_rows_.resize(rows);
  kernel.boxes = boxes_.const_view();
  kernel.rows = rows_.view();
  device_.ForEach("grid.load", WholeGroups(rows), kernel);
  rows_.Fetch(0, host_rows_);
}

std::vector<ColliderLoad> SolidLoads::Take(double newtons) const {
  std::vector<ColliderLoad> loads;
  for (size_t index = 0; index < ids_.size(); ++index) {
    const LoadBox& box = host_boxes_[index];
    Vec3d force, torque, excess_torque;
    double lift = 0, excess = 0;
    for (const RowLoad& row :
         std::span(host_rows_).subspan(box.first_row, size_t{1} * box.size.y * box.size.z)) {
      force += Cast<double>(row.force);
      torque += Cast<double>(row.torque);
      lift += row.lift;
      excess += row.excess;
      excess_torque += Cast<double>(row.excess_torque);
    }
    // What stands on the floor was never buoyed by its added thickness.
    const double borne = excess > lift ? lift / excess : 1;
    loads.push_back({ids_[index], (force - Vec3d{0, 0, borne * excess}) * newtons,
                     (torque + excess_torque * borne) * (newtons * frame_.params().box.cell_m)});
  }
  return loads;
}

}  // namespace leeward::grid
