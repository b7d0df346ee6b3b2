#include "kernels/device/fft.h"

#include "kernels/math/fft.h"

namespace leeward {
namespace {

class HostFft final : public DeviceFft {
 public:
  explicit HostFft(int side) : plan_(side), line_(side) {}

  absl::Status Invert(Buffer<float>& squares) override {
    std::vector<float> values(squares.size());
    squares.Read(0, values);
    const int64_t side = plan_.view().size;
    for (int64_t first = 0; first < squares.size(); first += 2 * side * side) {
      for (int64_t row = 0; row < side; ++row) Transform(&values[first + 2 * side * row], 2);
      for (int64_t column = 0; column < side; ++column)
        Transform(&values[first + 2 * column], 2 * side);
    }
    squares.Write(0, values);
    return absl::OkStatus();
  }

 private:
  void Transform(float* values, int64_t stride) {
    const FftView fft = plan_.view();
    for (int i = 0; i < fft.size; ++i) line_[i] = {values[i * stride], values[i * stride + 1]};
    InverseFft(fft, line_.data());
    for (int i = 0; i < fft.size; ++i) {
      values[i * stride] = line_[fft.place[i]].re;
      values[i * stride + 1] = line_[fft.place[i]].im;
    }
  }

  FftPlan plan_;
  std::vector<Complex<float>> line_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceFft>> PlanFft(Device& device, int side, int squares) {
  if (device.is_gpu()) return PlanCudaFft(device, side, squares);
  return std::make_unique<HostFft>(side);
}

}  // namespace leeward
