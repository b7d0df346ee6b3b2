// A layer's objects that commands create and remove by name, and whose tiles are known by an id.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/layers/tiles/group_tiles.h"

namespace leeward {

// A T has name() and id().
template <class T>
struct NamedList {
  // The first after `id` that none has.
  uint32_t IdAfter(uint32_t id) const {
    do {
      id = id % GroupTiles::kLastId + 1;
    } while (std::ranges::count(members, id, &T::id) > 0);
    return id;
  }
  uint32_t TakeId() { return last_id = IdAfter(last_id); }
  std::vector<T*> all() const {
    std::vector<T*> pointers(members.size());
    std::ranges::transform(members, pointers.begin(), &std::unique_ptr<T>::get);
    return pointers;
  }

  std::vector<std::unique_ptr<T>> members;
  uint32_t last_id = 0;
};

// These two are for the descriptions of a world's volumes or deformables.
template <class List, class Description>
bool Lists(const List& list, const Description& one) {
  const auto found = std::ranges::find(list, one.name(), &Description::name);
  return found != list.end() && found->SerializeAsString() == one.SerializeAsString();
}

// "" if a saved one goes on, and otherwise the end of a sentence that starts with its name.
template <class List, class Description>
std::string WhyNotKept(const Description& saved, bool from_file, const List& was, const List& now) {
  const auto named = std::ranges::find(now, saved.name(), &Description::name);
  if (named == now.end())
    return from_file ? " has gone from the description, and its state with it" : "";
  if (from_file)
    return Lists(now, saved) ? "" : " starts afresh, since its description has changed";
  return Lists(was, *named) ? "" : " has gone, since the description now has one of that name";
}

// One batch's changes to a list, which has none of them until they are committed.
template <class T>
class ListEdit {
 public:
  explicit ListEdit(NamedList<T>& list)
      : list_(list), kept_(list.all()), counted_(kept_), last_id_(list.last_id) {}

  // As the batch so far has left them.
  const std::vector<T*>& kept() const { return kept_; }
  bool Keeps(const T& one) const { return std::ranges::count(kept_, &one) > 0; }
  // Against limits. What the batch has made and removed again counts, since making it took time.
  const std::vector<T*>& counted() const { return counted_; }
  // Null if there is none.
  T* Find(const std::string& name) const {
    const auto found = std::ranges::find(kept_, name, &T::name);
    return found != kept_.end() ? *found : nullptr;
  }

  // For the next that is added.
  uint32_t next_id() const { return list_.IdAfter(last_id_); }
  void Add(std::unique_ptr<T> one) {
    last_id_ = one->id();
    kept_.push_back(counted_.emplace_back(made_.emplace_back(std::move(one)).get()));
  }
  // False if there is none.
  bool Remove(const std::string& name) {
    T* const gone = Find(name);
    if (std::ranges::count(made_, gone, &std::unique_ptr<T>::get) == 0) std::erase(counted_, gone);
    return std::erase(kept_, gone) > 0;
  }

  // Adds the new ones. If it returns true the list has changed, and the caller must erase those
  // that are not kept.
  bool Commit() {
    list_.last_id = last_id_;
    if (made_.empty() && kept_.size() == list_.members.size()) return false;
    std::ranges::move(made_, std::back_inserter(list_.members));
    return true;
  }

 private:
  NamedList<T>& list_;
  std::vector<T*> kept_, counted_;
  std::vector<std::unique_ptr<T>> made_;
  uint32_t last_id_;
};

}  // namespace leeward
