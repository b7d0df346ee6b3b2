// Compiled once for each width of lanes.
#include "kernels/ocean/host_pass.h"

#include <type_traits>

#include "kernels/device/lanes.h"

namespace leeward::ocean {
namespace {

template <class L>
class Pass {
 public:
  using T = typename L::Float;

  LW_INLINE explicit Pass(const HostPass& pass)
      : pass_(pass),
        size_(pass.fft.size),
        side_(pass.side),
        evolved_(reinterpret_cast<Wave<T>*>(pass.evolved)),
        line_(reinterpret_cast<Complex<T>*>(pass.line)),
        halfway_(reinterpret_cast<Complex<T>*>(pass.halfway)) {}

  LW_INLINE void Run() const {
    for (int64_t column = 0; column < side_; column += L::kWidth) {
      EvolveStrip(column);
      AlongX<0>(column), AlongX<1>(column), AlongX<2>(column);
      if (2 * pass_.pairs == kFields) AlongX<3>(column), AlongX<4>(column), AlongX<5>(column);
    }
    for (int pair = 0; pair < pass_.pairs; ++pair) {
      for (int64_t x = 0; x < size_; x += L::kWidth) AlongY(pair, x);
    }
    if (2 * pass_.pairs != kFields) return;
    for (int64_t texel = 0; texel < size_ * size_; texel += L::kWidth) {
      const auto field = [&](int which) { return L::Load(Plane(which) + texel); };
      L::Store(Plane(kFoam) + texel, Foam(pass_.foaming, field(kFoam), field(kStretchXX),
                                          field(kStretchYY), field(kStretchXY)));
    }
  }

 private:
  LW_INLINE int64_t Signed(int64_t index) const {
    return index < side_ / 2 ? index : index - side_;
  }
  LW_INLINE float* Plane(int field) const { return pass_.fields + field * size_ * size_; }
  // One pair's values for the lanes from `x` on, by the rows of the spectrum.
  LW_INLINE Complex<T>* Halfway(int pair, int64_t x) const {
    return halfway_ + (pair * size_ + x) / L::kWidth * side_;
  }

  LW_INLINE void EvolveStrip(int64_t column) const {
    const T j = L::Generate([](int lane) { return static_cast<float>(lane); }) +
                static_cast<float>(Signed(column));
    for (int64_t row = 0; row < side_; ++row) {
      evolved_[row] = Evolve(
          pass_.evolution, T(static_cast<float>(Signed(row))), j,
          [&](int plane) { return L::Load(pass_.waves + (plane * side_ + row) * side_ + column); });
    }
  }

  // Transforms the line that has `value(row)` at the band's frequencies, and nothing between.
  template <class Value>
  LW_INLINE void Transform(const Value& value) const {
    for (int64_t row = 0; row < side_; ++row)
      line_[(Signed(row) + size_) & (size_ - 1)] = value(row);
    for (int64_t i = side_ / 2; i < size_ - side_ / 2; ++i) line_[i] = {T(0.0f), T(0.0f)};
    InverseFft(pass_.fft, line_);
  }

  template <int kPair>
  LW_INLINE void AlongX(int64_t column) const {
    Transform(
        [&](int64_t row) { return PairOf(kPair, evolved_[row], pass_.evolution.choppiness); });
    for (int64_t x = 0; x < size_; x += L::kWidth) {
      Turn<&Complex<T>::re>(pass_.fft.place + x, Halfway(kPair, x) + column);
      Turn<&Complex<T>::im>(pass_.fft.place + x, Halfway(kPair, x) + column);
    }
  }

  template <T Complex<T>::* kPart>
  LW_INLINE void Turn(const int32_t* places, Complex<T>* to) const {
    T square[L::kWidth];
    LW_UNROLL
    for (int i = 0; i < L::kWidth; ++i) square[i] = line_[places[i]].*kPart;
    if constexpr (L::kWidth > 1) L::Transpose(square);
    LW_UNROLL
    for (int i = 0; i < L::kWidth; ++i) to[i].*kPart = square[i];
  }

  LW_INLINE void AlongY(int pair, int64_t x) const {
    const Complex<T>* const halfway = Halfway(pair, x);
    Transform([&](int64_t row) { return halfway[row]; });
    for (int64_t y = 0; y < size_; ++y) {
      const Complex<T>& value = line_[pass_.fft.place[y]];
      L::Store(Plane(2 * pair) + y * size_ + x, value.re);
      if (2 * pair + 1 != kFoam) L::Store(Plane(2 * pair + 1) + y * size_ + x, value.im);
    }
  }

  const HostPass pass_;
  const int64_t size_, side_;
  Wave<T>* const evolved_;
  Complex<T>* const line_;
  Complex<T>* const halfway_;
};

}  // namespace

// Flattened, so that no function that other files share is emitted with this file's instructions.
template <Backend kBackend>
[[gnu::flatten]] void RunHostPass(const HostPass& pass) {
  Pass<std::conditional_t<kBackend == Backend::kScalar, OneLane, Lanes<LW_LANES>>>(pass).Run();
}
template void RunHostPass<Backend::LW_BACKEND>(const HostPass&);

}  // namespace leeward::ocean
