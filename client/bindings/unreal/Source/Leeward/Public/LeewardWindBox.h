// The texels of the plugin's wind texture, and when to renew them. It includes nothing of Unreal's.
#pragma once

#include <algorithm>
#include <vector>

#include "LeewardLink.h"

namespace leeward::unreal {

struct WindBoxSettings {
  int side = 24, layers = 12;  // Texels along x and y, and along z. Each is held to 1 to 256.
  double spacing_cm = 400;
  double rate_hz = 20;
  bool gusty = true;
};

class WindBox {
 public:
  explicit WindBox(const WindBoxSettings& settings) : rate_hz_(settings.rate_hz) {
    layout_.width = layout_.height = static_cast<uint32_t>(std::clamp(settings.side, 1, 256));
    layout_.depth = static_cast<uint32_t>(std::clamp(settings.layers, 1, 256));
    layout_.spacing = settings.spacing_cm;
    layout_.gusty = settings.gusty;
    texels_.resize(size_t{4} * layout_.width * layout_.height * layout_.depth);
  }

  // True if it has new texels. A rebasing renews them at once, since it moves the corner.
  bool Update(Link& link, const LwPoint& centre, double elapsed_s) {
    fills_due_ += elapsed_s * rate_hz_;
    if (!link.IsOpen() || (fills_due_ < 1 && link.rebasings() == rebasings_)) return false;
    // What is left over keeps the rate, but a hitch is not made up for.
    fills_due_ = std::clamp(fills_due_ - 1, 0.0, 0.5);
    rebasings_ = link.rebasings();
    layout_.centre = centre;
    return link.Check(link.client().FillTexture(layout_, texels_, &corner_));
  }

  // RGBA: the velocity in cm/s, then 0 in the ground and 1 elsewhere.
  const std::vector<float>& texels() const { return texels_; }
  const LwTexture& layout() const { return layout_; }
  uint32_t RowBytes() const { return static_cast<uint32_t>(4 * sizeof(float)) * layout_.width; }
  uint32_t LayerBytes() const { return RowBytes() * layout_.height; }

  // A material samples at (position - corner) / size.
  const LwPoint& corner() const { return corner_; }
  LwPoint Size() const {
    return {layout_.spacing * layout_.width, layout_.spacing * layout_.height,
            layout_.spacing * layout_.depth};
  }

 private:
  LwTexture layout_ = lw_default_texture();
  std::vector<float> texels_;
  LwPoint corner_{};
  double rate_hz_;
  double fills_due_ = 1;
  int rebasings_ = 0;
};

}  // namespace leeward::unreal
