// A model's vertices and elements as floats, for a checkpoint.
#pragma once

#include <span>

#include "kernels/deform/model.h"

namespace leeward::deform {

int64_t StoredFloats(const Model& model);
void Store(const Model& model, std::span<float> floats);
// The model must be the one that was stored, as it was first made. False, with no change, if the
// floats cannot be that model's at a later time.
bool Load(std::span<const float> floats, Model& model);

}  // namespace leeward::deform
