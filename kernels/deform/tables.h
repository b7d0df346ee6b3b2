// The constraints of a batch of bodies, laid out for its kernels.
#pragma once

#include <span>

#include "kernels/deform/access.h"
#include "kernels/deform/body.h"
#include "kernels/device/buffer.h"

namespace leeward::deform {

template <class Kind>
class TableBuffer {
 public:
  using Numbers = std::array<float, Kind::kValueRows>;
  using Places = std::array<int32_t, Kind::kIndexRows>;

  explicit TableBuffer(Device& device) : indices_(device), values_(device) {}

  // Returns its item.
  int64_t Add(const Places& places, const Numbers& numbers) {
    host_indices_.resize(WholeGroups(count_ + 1) * Kind::kIndexRows);
    host_values_.resize(WholeGroups(count_ + 1) * Kind::kValueRows);
    for (int row = 0; row < Kind::kIndexRows; ++row)
      host_indices_[Kind::At(count_, row, Kind::kIndexRows)] = places[row];
    for (int row = 0; row < Kind::kValueRows; ++row)
      host_values_[Kind::At(count_, row, Kind::kValueRows)] = numbers[row];
    return count_++;
  }
  // Ends a run of items that one launch takes, and fills its last group with idle ones, whose
  // places are `idle(item)`.
  template <class Idle>
  void EndRun(const Idle& idle) {
    while (count_ % kItemGroup != 0) Add(idle(count_), {});
    run_ends_.push_back(count_);
  }
  void Upload() {
    indices_.Assign(host_indices_);
    values_.Assign(host_values_);
    host_indices_ = {};
  }
  void Fetch() { values_.Fetch(0, host_values_); }

  int64_t count() const { return count_; }
  const std::vector<int64_t>& run_ends() const { return run_ends_; }
  // As it was last fetched.
  float At(int64_t item, int row) const {
    return host_values_[Kind::At(item, row, Kind::kValueRows)];
  }
  Kind view() { return {indices_.const_view(), values_.view()}; }

 private:
  Buffer<int32_t> indices_;
  Buffer<float> values_;
  std::vector<int32_t> host_indices_;
  std::vector<float> host_values_;
  std::vector<int64_t> run_ends_;
  int64_t count_ = 0;
};

class ListBuffer {
 public:
  explicit ListBuffer(Device& device) : starts_(device), entries_(device) {}

  // There must be whole groups of lists. `padding(item)` fills each up.
  template <class Padding>
  void Assign(const std::vector<std::vector<int32_t>>& lists, const Padding& padding) {
    std::vector<int32_t> starts{0}, entries;
    for (size_t first = 0; first < lists.size(); first += kItemGroup) {
      size_t longest = 0;
      for (size_t item = first; item < first + kItemGroup; ++item)
        longest = std::max(longest, lists[item].size());
      for (size_t place = 0; place < longest; ++place) {
        for (size_t item = first; item < first + kItemGroup; ++item)
          entries.push_back(place < lists[item].size() ? lists[item][place] : padding(item));
      }
      starts.push_back(static_cast<int32_t>(entries.size() / kItemGroup));
    }
    starts_.Assign(starts);
    entries_.Assign(entries);
  }
  Lists view() const { return {starts_.const_view(), entries_.const_view()}; }

 private:
  Buffer<int32_t> starts_, entries_;
};

// It is of no use once a body has torn.
struct Tables {
  Tables(Device& device, std::span<Body* const> bodies, const Scheme& scheme);

  // Where a body's things are. Its first particle is in its row.
  struct Items {
    std::vector<int64_t> edges, tets;
    int64_t match = -1, first_face = 0, end_face = 0;
  };

  int64_t particles = 0;  // With one group of padding at the end, which idle constraints name.
  int64_t points = 0;     // With the slots.
  int64_t colliding = 0;  // The particles of bodies that collide with themselves come first.
  int64_t buckets = 1;
  std::vector<BodyRow> rows;
  std::vector<Items> items;
  std::vector<float> inverse_kg;  // Of each particle's share.

  TableBuffer<Edges> edges, tethers;
  TableBuffer<Tets> tets, volumes;
  TableBuffer<Faces> faces;
  Buffer<int32_t> group_bodies, receivers, roots, matched;
  ListBuffer slots, particle_faces, strands;
  Buffer<Quad> rests, rotations;
};

}  // namespace leeward::deform
