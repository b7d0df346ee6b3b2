// From the names of a graph's cells to their ids.
#pragma once

#include <charconv>
#include <string>
#include <unordered_map>

#include <absl/status/statusor.h>
#include <absl/strings/str_format.h>

namespace leeward {

class CellNames {
 public:
  explicit CellNames(int cells = 0) : cells_(cells) {}

  void Add(const std::string& name, int id) {
    if (!name.empty()) ids_.try_emplace(name, id);
  }

  absl::StatusOr<int> Find(const std::string& name) const {
    if (const auto entry = ids_.find(name); entry != ids_.end()) return entry->second;
    if (cells_ == 0) {
      return absl::InvalidArgumentError(
          "this world is not a graph, so its cells have no names or ids; give a position");
    }
    return absl::NotFoundError(absl::StrFormat(
        "there is no cell \"%.64s\"; take a name from the world's graph, or an id from 0 to %d",
        name, cells_ - 1));
  }

  // A name wins over an id that is written the same.
  absl::StatusOr<int> FindNameOrId(const std::string& text) const {
    int id = -1;
    const char* const end = text.data() + text.size();
    const bool is_id = std::from_chars(text.data(), end, id).ptr == end && id >= 0 && id < cells_;
    if (is_id && !ids_.contains(text)) return id;
    return Find(text);
  }

 private:
  int cells_;
  std::unordered_map<std::string, int> ids_;
};

}  // namespace leeward
