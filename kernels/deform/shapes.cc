#include "kernels/deform/shapes.h"

#include <numbers>
#include <set>

#include "kernels/mesh/back_faces.h"
#include "kernels/mesh/weld.h"
#include "kernels/status.h"

namespace leeward::deform {
namespace {

constexpr double kLeastHeightM = 1e-5;

void AddVertex(const Vec3d& at_m, Model& model) {
  model.vertices.push_back({Cast<float>(at_m), Cast<float>(at_m)});
}

// Half the angle of a circular arc whose chord is this share of its length.
double HalfAngle(double share) {
  double low = 0, high = std::numbers::pi;
  for (int round = 0; round < 50; ++round) {
    const double middle = (low + high) / 2;
    (std::sin(middle) > share * middle ? low : high) = middle;
  }
  return high;
}

}  // namespace

// The diagonals alternate, so that it folds alike both ways.
Model ClothGrid(double width_m, double height_m, int columns, int rows) {
  Model model;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      AddVertex({width_m * column / (columns - 1), 0, -height_m * row / (rows - 1)}, model);
      if (row == 0 || column == 0) continue;
      const int d = column + columns * row, c = d - 1, b = d - columns, a = b - 1;
      const bool even = (row + column) % 2 == 0;
      model.elements.push_back({a, c, even ? d : b});
      model.elements.push_back({even ? a : c, d, b});
    }
  }
  return model;
}

absl::StatusOr<Model> ClothMesh(const Triangles& mesh, int& left_out) {
  const std::vector<uint32_t> welded = Weld(mesh.vertices);
  std::vector<int> numbers(welded.size(), -1);
  std::set<std::array<uint32_t, 3>> seen;
  Model model;
  left_out = 0;
  const std::vector<bool> is_back = FindBackFaces(mesh, welded);
  for (size_t triangle = 0; triangle < mesh.corners.size(); ++triangle) {
    std::array<uint32_t, 3> corners = mesh.corners[triangle];
    for (uint32_t& corner : corners) corner = welded[corner];
    const Vec3d &a = mesh.vertices[corners[0]], &b = mesh.vertices[corners[1]],
                &c = mesh.vertices[corners[2]];
    const double longest_m = std::max({Length(b - a), Length(c - b), Length(a - c)});
    std::array<uint32_t, 3> sorted = corners;
    std::ranges::sort(sorted);
    if (Length(Cross(b - a, c - a)) <= longest_m * std::max(kLeastHeightM, 1e-4 * longest_m) ||
        is_back[triangle] || !seen.insert(sorted).second) {
      ++left_out;
      continue;
    }
    Element& element = model.elements.emplace_back();
    for (int corner = 0; corner < 3; ++corner) {
      int& number = numbers[corners[corner]];
      if (number < 0) {
        number = static_cast<int>(model.vertices.size());
        AddVertex(mesh.vertices[corners[corner]], model);
      }
      element[corner] = number;
    }
  }
  if (model.elements.empty())
    return Invalid("none of its %d triangles has an area; check its scale", left_out);
  return model;
}

Model Rope(const Vec3d& end_m, double length_m, int links, const Vec3d& down) {
  const Vec3d along = end_m != Vec3d{} ? Normalized(end_m) : Vec3d{1, 0, 0};
  Vec3d sag = down - along * Dot(down, along);
  if (Length(sag) < 1e-3) sag = Cross(along, Abs(along.x) < 0.5 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0});
  const double half = HalfAngle(Length(end_m) / length_m), radius_m = length_m / (2 * half);
  Model model{.corners = 2};
  for (int index = 0; index <= links; ++index) {
    const double share = 1.0 * index / links, angle = half * (2 * share - 1);
    AddVertex(along * (share * length_m), model);
    model.vertices.back().position_m = Cast<float>(
        half < 1e-4 ? end_m * share
                    : end_m / 2.0 + (along * std::sin(angle) +
                                     Normalized(sag) * (std::cos(angle) - std::cos(half))) *
                                        radius_m);
    if (index > 0) model.elements.push_back({index - 1, index});
  }
  return model;
}

// The roots lie on a Fibonacci spiral, which covers the scalp evenly.
Model Hair(int strands, double scalp_radius_m, double length_m, int links) {
  constexpr double kGoldenAngle = 2.399963229728653;
  Model model{.corners = 2};
  for (int strand = 0; strand < strands; ++strand) {
    const double up = (strand + 0.5) / strands, out = std::sqrt(1 - up * up);
    const Vec3d outward{out * std::cos(kGoldenAngle * strand),
                        out * std::sin(kGoldenAngle * strand), up};
    for (int index = 0; index <= links; ++index) {
      const int number = static_cast<int>(model.vertices.size());
      AddVertex(outward * (scalp_radius_m + length_m * index / links), model);
      if (index > 0) model.elements.push_back({number - 1, number});
    }
  }
  return model;
}

void Place(const Pose& pose, Model& model) {
  const Quaternionf turn{static_cast<float>(pose.turn.w), Cast<float>(pose.turn.v)};
  model.origin_m = pose.position_m;
  model.rotation = turn;
  for (Vertex& vertex : model.vertices) vertex.position_m = Rotate(turn, vertex.position_m);
  for (TetState& tet : model.tets) tet.rotation = turn;
}

void AddPin(std::span<const int> vertices, Model& model, std::optional<Vec3d> middle) {
  Vec3d middle_m;
  for (const int index : vertices) middle_m += Cast<double>(model.vertices[index].position_m);
  middle_m = middle.value_or(middle_m / static_cast<double>(vertices.size()));
  for (const int index : vertices) {
    Vertex& vertex = model.vertices[index];
    vertex.pin = static_cast<int>(model.pins.size());
    vertex.hold_m = vertex.position_m - Cast<float>(middle_m);
  }
  model.pins.push_back({model.origin_m + middle_m});
}

}  // namespace leeward::deform
