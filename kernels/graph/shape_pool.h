// Keeps one of each distinct shape.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace leeward {

// `Shape` has no padding.
template <class Shape>
class ShapePool {
 public:
  explicit ShapePool(std::vector<Shape>& shapes) : shapes_(shapes) {}

  int32_t Intern(const Shape& shape) {
    const size_t hash = std::hash<std::string_view>()(Bytes(shape));
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (Bytes(shapes_[at->second]) == Bytes(shape)) return at->second;
    }
    shapes_.push_back(shape);
    return by_hash_.emplace(hash, shapes_.size() - 1)->second;
  }

 private:
  static std::string_view Bytes(const Shape& shape) {
    return {reinterpret_cast<const char*>(&shape), sizeof shape};
  }

  std::vector<Shape>& shapes_;
  std::unordered_multimap<size_t, int32_t> by_hash_;
};

// The last shapes take the places of those that nothing has.
template <class Shape>
void DropUnusedShapes(std::vector<int32_t>& shape_of, std::vector<Shape>& shapes) {
  std::vector<int32_t> numbers(shapes.size(), -1);
  for (const int32_t shape : shape_of) numbers[shape] = shape;
  for (size_t gap = 0; gap < shapes.size(); ++gap) {
    while (gap < shapes.size() && numbers[shapes.size() - 1] < 0) shapes.pop_back();
    if (gap >= shapes.size() || numbers[gap] >= 0) continue;
    shapes[gap] = shapes.back();
    shapes.pop_back();
    numbers[shapes.size()] = numbers[gap] = static_cast<int32_t>(gap);
  }
  for (int32_t& shape : shape_of) shape = numbers[shape];
}

}  // namespace leeward
