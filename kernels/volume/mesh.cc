#include "kernels/volume/mesh.h"

#include "kernels/volume/fields.h"

namespace leeward {
namespace {

// The fill, inside a layer of dry cells.
class PaddedFill {
 public:
  PaddedFill(const VolumeBox& inner, std::span<const float> fill)
      : box{{}, 1, inner.cells + Vec3i{2, 2, 2}}, inner_(inner), values_(box.count()) {
    inner.ForEachCell([&](const Vec3i& cell, int index) {
      values_[box.IndexOf(cell + Vec3i{1, 1, 1})] = Min(fill[index], 1.0f);
    });
  }

  bool Wet(const Vec3i& cell) const { return values_[box.IndexOf(cell)] > kSurfaceFill; }

  // The mean of where the surface crosses the edges between the eight cells from `first` on.
  Vec3f VertexAt(const Vec3i& first) const {
    Vec3f sum;
    float count = 0;
    for (int edge = 0; edge < 12; ++edge) {
      const int axis = edge / 4;
      Vec3i from = first, step;
      from[(axis + 1) % 3] += edge % 2;
      from[(axis + 2) % 3] += edge / 2 % 2;
      step[axis] = 1;
      if (Wet(from) == Wet(from + step)) continue;
      const float a = values_[box.IndexOf(from)], b = values_[box.IndexOf(from + step)];
      const bool at_side = from[axis] % inner_.cells[axis] == 0;
      sum +=
          Cast<float>(from) + Cast<float>(step) * (at_side ? 0.5f : (kSurfaceFill - a) / (b - a));
      ++count;
    }
    return (sum / count - Vec3f{0.5f, 0.5f, 0.5f}) * static_cast<float>(inner_.cell_m);
  }

  const VolumeBox box;

 private:
  const VolumeBox& inner_;
  std::vector<float> values_;
};

}  // namespace

double LiquidMesh::VolumeM3() const {
  double sum = 0;
  for (const auto& [a, b, c] : triangles)
    sum += Dot(Cast<double>(vertices_m[a]),
               Cross(Cast<double>(vertices_m[b]), Cast<double>(vertices_m[c])));
  return sum / 6;
}

LiquidMesh MakeLiquidMesh(const VolumeBox& box, std::span<const float> fill) {
  const PaddedFill padded(box, fill);
  LiquidMesh mesh;
  std::vector<uint32_t> numbers(padded.box.count());  // Of each group of cells' vertex, plus 1.
  const auto vertex = [&](const Vec3i& first) {
    uint32_t& number = numbers[padded.box.IndexOf(first)];
    if (number == 0) {
      mesh.vertices_m.push_back(padded.VertexAt(first));
      number = mesh.vertices_m.size();
    }
    return number - 1;
  };
  VolumeBox{{}, 1, box.cells + Vec3i{1, 1, 1}}.ForEachCell([&](const Vec3i& cell, int) {
    const bool wet = padded.Wet(cell);
    for (int axis = 0; axis < 3; ++axis) {
      Vec3i step, u, v;
      step[axis] = u[(axis + 1) % 3] = v[(axis + 2) % 3] = 1;
      if (wet == padded.Wet(cell + step)) continue;
      if (!wet) std::swap(u, v);
      const uint32_t a = vertex(cell - u - v), b = vertex(cell - v), c = vertex(cell),
                     d = vertex(cell - u);
      mesh.triangles.insert(mesh.triangles.end(), {{a, b, c}, {a, c, d}});
    }
  });
  mesh.normals.resize(mesh.vertices_m.size());
  for (const auto& [a, b, c] : mesh.triangles) {
    const Vec3f area =
        Cross(mesh.vertices_m[b] - mesh.vertices_m[a], mesh.vertices_m[c] - mesh.vertices_m[a]);
    for (const uint32_t corner : {a, b, c}) mesh.normals[corner] += area;
  }
  for (Vec3f& normal : mesh.normals) normal = Normalized(normal);
  return mesh;
}

}  // namespace leeward
