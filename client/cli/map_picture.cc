#include "client/cli/map_picture.h"

#include <cairo.h>

#include <memory>
#include <numbers>

#include "client/cli/map_background.h"
#include "client/cli/map_solids.h"
#include "client/cli/streamlines.h"
#include "kernels/status.h"

namespace leeward::cli {
namespace {

// Lengths on the page are thousandths of its width.
constexpr double kPageWidth = 1000;
constexpr double kLeft = 64, kTop = 84, kRight = 104, kBottom = 60;
constexpr double kMostMapHeight = 1000, kLeastLegendHeight = 260;
constexpr double kStreamlineSpacing = 15;

constexpr Colour kPaper{0.985, 0.982, 0.972}, kInk{0.11, 0.13, 0.18}, kFaintInk{0.40, 0.43, 0.48},
    kWhite{1, 1, 1};

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

Surface NewSurface(int width_px, int height_px) {
  return {cairo_image_surface_create(CAIRO_FORMAT_RGB24, width_px, height_px),
          cairo_surface_destroy};
}

struct TextStyle {
  double size = 12;
  double anchor = 0;  // 0 starts at the place, 0.5 is centred on it, and 1 ends there.
  Colour colour = kFaintInk;
  bool bold = false;
};

class Page {
 public:
  Page(const WindMap& map, int width_px)
      : map_(map),
        scales_(MapScales::For(map)),
        size_m_{map.high_m.x - map.low_m.x, map.high_m.y - map.low_m.y},
        zoom_(width_px / kPageWidth),
        per_m_(std::min((kPageWidth - kLeft - kRight) / size_m_.x, kMostMapHeight / size_m_.y)),
        width_(size_m_.x * per_m_),
        height_(size_m_.y * per_m_),
        legend_height_(std::max(height_, kLeastLegendHeight)),
        surface_(NewSurface(width_px, Pixels(kTop + legend_height_ + kBottom))),
        owned_pen_(cairo_create(surface_.get()), cairo_destroy),
        pen_(owned_pen_.get()) {}

  absl::StatusOr<std::string> Draw(std::span<const v1::SolidMesh* const> solids) {
    SetColour(kPaper);
    cairo_paint(pen_);
    cairo_font_options_t* font = cairo_font_options_create();
    cairo_font_options_set_antialias(font, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(font, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(font, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(pen_, font);
    cairo_font_options_destroy(font);
    // From here on the origin is the map's north-west corner.
    cairo_translate(pen_, Pixels(kLeft), Pixels(kTop));
    DrawBackground();
    cairo_scale(pen_, zoom_, zoom_);
    if (!map_.wind_mps.values.empty()) DrawStreamlines();
    DrawSolids(pen_, map_, per_m_, solids);
    DrawAxes();
    DrawLegend();
    DrawNorth();
    Write(map_.title, 0, -52, {24, 0, kInk, true});
    Write(map_.subtitle, 0, -24, {13.5});
    return Png();
  }

 private:
  int Pixels(double length) const {
    return std::max(1, static_cast<int>(std::lround(length * zoom_)));
  }
  Vec3d OnPage(const Vec3d& point_m) const {
    return Vec3d{point_m.x - map_.low_m.x, map_.high_m.y - point_m.y} * per_m_;
  }
  void SetColour(const Colour& colour, double opacity = 1) {
    cairo_set_source_rgba(pen_, colour.x, colour.y, colour.z, opacity);
  }
  void LineTo(const Vec3d& point) { cairo_line_to(pen_, point.x, point.y); }
  void Stroke(const Colour& colour, double width, double opacity = 1) {
    SetColour(colour, opacity);
    cairo_set_line_width(pen_, width);
    cairo_stroke(pen_);
  }
  void Fill(const Colour& colour) {
    SetColour(colour);
    cairo_fill(pen_);
  }
  // A dark edge, which shows white on the palest colours. It keeps the path.
  void Outline(double width, double opacity) {
    SetColour(kInk, opacity);
    cairo_set_line_width(pen_, width);
    cairo_stroke_preserve(pen_);
  }
  void Rule(const Vec3d& from, const Vec3d& to) {
    LineTo(from);
    LineTo(to);
    Stroke(kFaintInk, 0.8);
  }

  // `y` is the middle of a capital letter.
  void Write(const std::string& text, double x, double y, const TextStyle& style) {
    cairo_select_font_face(pen_, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                           style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen_, style.size);
    cairo_text_extents_t extents;
    cairo_text_extents(pen_, text.c_str(), &extents);
    cairo_move_to(pen_, x - style.anchor * extents.x_advance, y + 0.36 * style.size);
    SetColour(style.colour);
    cairo_show_text(pen_, text.c_str());
    cairo_new_path(pen_);
  }
  void WriteUpward(const std::string& text, double x, double y) {
    cairo_save(pen_);
    cairo_rotate(pen_, -std::numbers::pi / 2);
    Write(text, -y, x, {12, 0.5});
    cairo_restore(pen_);
  }

  void DrawBackground() {
    const int width = Pixels(width_), height = Pixels(height_);
    std::vector<uint32_t> pixels(width * height);
    PaintBackground(map_, scales_, width, 0.6 * zoom_, pixels);
    const Surface image(
        cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels.data()),
                                            CAIRO_FORMAT_RGB24, width, height, 4 * width),
        cairo_surface_destroy);
    cairo_set_source_surface(pen_, image.get(), 0, 0);
    cairo_paint(pen_);
    SetColour(kInk);
  }

  void TraceArrowhead(const Vec3d& centre, const Vec3d& heading, double length) {
    const Vec3d along = heading * length, across = Cross(along, {0, 0, 0.36});
    LineTo(centre + along * 0.6);
    LineTo(centre - along * 0.4 + across);
    LineTo(centre - along * 0.2);
    LineTo(centre - along * 0.4 - across);
    cairo_close_path(pen_);
  }

  void DrawStreamlines() {
    constexpr size_t kArrowSteps = 10 * kStepsPerSpacing;
    cairo_save(pen_);
    cairo_rectangle(pen_, 0, 0, width_, height_);
    cairo_clip(pen_);
    size_t stagger = 0;
    for (const Streamline& line : TraceStreamlines(map_, kStreamlineSpacing / per_m_)) {
      for (const Vec3d& point_m : line) LineTo(OnPage(point_m));
      Outline(1.9, 0.13);
      Stroke(kWhite, 0.8, 0.7);
      // About the golden ratio, which keeps the arrows of neighbouring lines apart.
      stagger = (stagger + 49) % kArrowSteps;
      for (size_t i = line.size() > kArrowSteps ? stagger : line.size() / 2; i + 1 < line.size();
           i += kArrowSteps) {
        TraceArrowhead(OnPage(line[i]), Normalized(OnPage(line[i + 1]) - OnPage(line[i])), 7);
        Outline(1, 0.3);
        Fill(kWhite);
      }
    }
    cairo_restore(pen_);
  }

  void DrawAxes() {
    const double step_m = RoundStep(std::max(size_m_.x, size_m_.y), 10);
    const double unit_m = step_m >= 500 ? 1000 : 1;
    const auto for_ticks = [&](double low_m, double high_m, const auto& draw) {
      for (int64_t i = std::ceil(low_m / step_m); i * step_m <= high_m; ++i) {
        draw(i * step_m, absl::StrFormat("%.10g", i * step_m / unit_m));
      }
    };
    for_ticks(map_.low_m.x, map_.high_m.x, [&](double x_m, const std::string& label) {
      const double x = OnPage({x_m, 0}).x;
      Rule({x, height_}, {x, height_ + 5});
      Write(label, x, height_ + 16, {12, 0.5});
    });
    for_ticks(map_.low_m.y, map_.high_m.y, [&](double y_m, const std::string& label) {
      const double y = OnPage({0, y_m}).y;
      Rule({0, y}, {-5, y});
      // Longer labels, as a projected terrain has, would not fit in the margin.
      label.size() > 3 ? WriteUpward(label, -16, y) : Write(label, -9, y, {12, 1});
    });
    const std::string unit = unit_m > 1 ? "km" : "m";
    Write("x, east (" + unit + ")", width_ / 2, height_ + 38, {12, 0.5});
    WriteUpward("y, north (" + unit + ")", -44, height_ / 2);
    if (width_ > 600) {
      Write(absl::StrFormat("Contours every %g m", scales_.contour_m), width_, height_ + 38,
            {11, 1});
    }
    cairo_rectangle(pen_, 0, 0, width_, height_);
    Stroke(kInk, 0.8);
  }

  void DrawLegend() {
    constexpr double kBarWidth = 16;
    const double left = width_ + 24, top = 84;
    const double bottom = std::min(legend_height_, top + 440),
                 span = scales_.high_mps - scales_.low_mps;
    cairo_pattern_t* gradient = cairo_pattern_create_linear(0, bottom, 0, top);
    for (int stop = 0; stop <= 32; ++stop) {
      const Colour colour = scales_.ColourAt(stop / 32.0);
      cairo_pattern_add_color_stop_rgb(gradient, stop / 32.0, colour.x, colour.y, colour.z);
    }
    cairo_set_source(pen_, gradient);
    cairo_rectangle(pen_, left, top, kBarWidth, bottom - top);
    cairo_fill(pen_);
    cairo_pattern_destroy(gradient);
    const auto steps = std::lround(span / scales_.step_mps);
    for (int i = 0; i <= steps; ++i) {
      const double y = bottom + (top - bottom) * i / steps;
      Rule({left + kBarWidth, y}, {left + kBarWidth + 4, y});
      const char* beyond = "";
      if (i == 0 && scales_.some_slower) beyond = "≤";
      if (i == steps && scales_.some_faster) beyond = "≥";
      Write(
          absl::StrFormat("%s%g", beyond,
                          (std::round(scales_.low_mps / scales_.step_mps) + i) * scales_.step_mps),
          left + kBarWidth + 8, y, {});
    }
    WriteUpward(map_.legend, left + kBarWidth + 44, (top + bottom) / 2);
  }

  void DrawNorth() {
    const double x = width_ + 32;
    Write("N", x, 6, {13, 0.5, kInk, true});
    TraceArrowhead({x, 34}, {0, -1}, 26);
    Fill(kInk);
  }

  absl::StatusOr<std::string> Png() const {
    std::string bytes;
    const auto append = [](void* to, const unsigned char* data, unsigned size) {
      static_cast<std::string*>(to)->append(reinterpret_cast<const char*>(data), size);
      return CAIRO_STATUS_SUCCESS;
    };
    cairo_status_t status = cairo_status(pen_);
    if (status == CAIRO_STATUS_SUCCESS) {
      status = cairo_surface_write_to_png_stream(surface_.get(), append, &bytes);
    }
    if (status == CAIRO_STATUS_SUCCESS) return bytes;
    return absl::InternalError(
        absl::StrFormat("the picture cannot be drawn: %s", cairo_status_to_string(status)));
  }

  const WindMap& map_;
  MapScales scales_;
  Vec2d size_m_;
  double zoom_, per_m_, width_, height_, legend_height_;
  Surface surface_;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> owned_pen_;
  cairo_t* pen_;
};

}  // namespace

absl::StatusOr<std::string> DrawMap(const WindMap& map, int width_px,
                                    std::span<const v1::SolidMesh* const> solids) {
  return Page(map, width_px).Draw(solids);
}

}  // namespace leeward::cli
