// The moves that a quantiser has made and no version has had yet. Nothing here is part of the
// format.
#pragma once

#include "kernels/codec/demand.h"
#include "kernels/codec/terms.h"

namespace leeward::codec {

// What is held back is not lost: it adds up with later moves, and goes once it is large or there is
// room.
class Backlog {
 public:
  void Add(const Terms& change);
  // `first` is for a tile that has no version yet, and so must have the main terms at any cut.
  Demand demand(bool first) const;
  // Removes and returns the terms over the cut.
  Terms Release(float cut, bool first);
  // A quantiser's integers, as they are without these moves.
  Terms TakenFrom(const Terms& whole) const;

 private:
  Terms terms_;
};

}  // namespace leeward::codec
