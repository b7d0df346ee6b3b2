// Each transform runs on eight rows at once, so the axis along the rows needs a transposition
// first.
#include "kernels/codec/block.h"

#include "kernels/codec/cosines.h"
#include "kernels/codec/vectorised.h"

namespace leeward::codec {
namespace {

using Row [[gnu::vector_size(32), gnu::may_alias]] = float;

// The three rounds are AVX's unpack, shuffle and half-swap instructions.
LW_INLINE void Transpose(Row* x) {
  Row pairs[8], quads[8];
  LW_UNROLL
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = __builtin_shufflevector(x[i], x[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(x[i], x[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  LW_UNROLL
  for (int i = 0; i < 4; ++i) {
    const Row a = pairs[i / 2 * 4 + i % 2], b = pairs[i / 2 * 4 + i % 2 + 2];
    quads[2 * i] = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
    quads[2 * i + 1] = __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
  LW_UNROLL
  for (int i = 0; i < 4; ++i) {
    x[i] = __builtin_shufflevector(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    x[i + 4] = __builtin_shufflevector(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

template <void (*Transform)(Row*, int)>
void AlongEveryAxis(Block& block) {
  RunVectorised([rows = reinterpret_cast<Row*>(block.data())] {
    for (int z = 0; z < 8; ++z) {
      Transform(rows + 8 * z, 1);
      Transpose(rows + 8 * z);
      Transform(rows + 8 * z, 1);
    }
    for (int row = 0; row < 8; ++row) Transform(rows + row, 8);
  });
}

}  // namespace

void ForwardDct(Block& block) { AlongEveryAxis<Forward<Row>>(block); }
void InverseDct(Block& block) { AlongEveryAxis<Inverse<Row>>(block); }

}  // namespace leeward::codec
