// The inverse discrete Fourier transform, of floats or of a batch in SIMD lanes.
#pragma once

#include <cstdint>
#include <numbers>
#include <vector>

#include "kernels/math/scalar.h"

namespace leeward {

template <class T>
struct Complex {
  T re, im;

  LW_INLINE friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  LW_INLINE friend Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  LW_INLINE friend Complex operator*(const Complex& a, const T& s) { return {a.re * s, a.im * s}; }
  template <class U>
  LW_INLINE Complex Times(const Complex<U>& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  LW_INLINE Complex TimesI() const { return {-im, re}; }
};

struct FftView {
  int size = 0;
  const Complex<float>* turns = nullptr;  // exp(2πi j / size)
  const int32_t* place = nullptr;  // Where the transform leaves each output: its bits reversed.
};

class FftPlan {
 public:
  // `size` is a power of two.
  explicit FftPlan(int size) : turns_(size), place_(size) {
    for (int i = 0; i < size; ++i) {
      const double angle = 2 * std::numbers::pi * i / size;
      turns_[i] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
      place_[i] = place_[i / 2] / 2 + i % 2 * (size / 2);
    }
  }
  FftView view() const { return {static_cast<int>(turns_.size()), turns_.data(), place_.data()}; }

 private:
  std::vector<Complex<float>> turns_;
  std::vector<int32_t> place_;
};

// In place: data[place[x]] becomes Σ data[k] exp(2πi k x / size). It decimates in frequency, by
// four.
template <class T>
LW_INLINE void InverseFft(const FftView& fft, Complex<T>* data) {
  int span = fft.size;
  for (; span >= 4; span /= 4) {
    const int64_t quarter = span / 4, stride = fft.size / span;
    for (int64_t j = 0; j < quarter; ++j) {
      const Complex<float> once = fft.turns[j * stride], twice = fft.turns[2 * j * stride],
                           thrice = fft.turns[3 * j * stride];
      for (Complex<T>* at = data + j; at < data + fft.size; at += span) {
        const Complex<T> even_sum = at[0] + at[2 * quarter], even = at[0] - at[2 * quarter];
        const Complex<T> odd_sum = at[quarter] + at[3 * quarter];
        const Complex<T> odd = (at[quarter] - at[3 * quarter]).TimesI();
        at[0] = even_sum + odd_sum;
        if (j == 0) {
          at[quarter] = even_sum - odd_sum;
          at[2 * quarter] = even + odd;
          at[3 * quarter] = even - odd;
        } else {
          at[quarter] = (even_sum - odd_sum).Times(twice);
          at[2 * quarter] = (even + odd).Times(once);
          at[3 * quarter] = (even - odd).Times(thrice);
        }
      }
    }
  }
  for (Complex<T>* at = data; span == 2 && at < data + fft.size; at += 2) {
    const Complex<T> first = at[0];
    at[0] = first + at[1];
    at[1] = first - at[1];
  }
}

}  // namespace leeward
