#include "server/layers/wind/controls.h"

namespace leeward {
namespace {

constexpr double kDefaultRampS = 5;

}  // namespace

class WindControls::Batch final : public LayerEdit {
 public:
  Batch(WindControls& controls, SceneEdit& scene, double now_s)
      : controls_(controls), scene_(scene), now_s_(now_s), weather_(controls.weather_) {}

  absl::Status Add(const v1::Command& command, std::string& notice) override {
    if (command.has_set_weather()) return SetWeather(command.set_weather());
    PushReader reader(controls_.settings_, controls_.around_, scene_, notice);
    if (command.has_inject_boundary()) return reader.Inject(command.inject_boundary());
    if (command.has_move_emitter()) return reader.Move(command.move_emitter());
    return reader.Create(command.create_emitter());
  }
  void Commit() override { controls_.weather_ = weather_; }

 private:
  absl::Status SetWeather(const v1::SetWeather& command) {
    LW_ASSIGN_OR_RETURN(const WeatherSetting setting,
                        ReadWeather(command.weather(), weather_.target()));
    LW_ASSIGN_OR_RETURN(
        const double ramp_s,
        InRange("ramp_s", command.has_ramp_s() ? command.ramp_s() : kDefaultRampS, 0, 3600));
    const v1::Weather& given = command.weather();
    weather_.Set(
        setting, now_s_, ramp_s,
        {given.has_speed_mps(), given.has_from_deg(), given.has_gustiness(), given.has_sway()});
    return absl::OkStatus();
  }

  WindControls& controls_;
  SceneEdit& scene_;
  const double now_s_;
  Weather weather_;
};

WindControls::WindControls(const WindSettings& settings, const CellFinder& finder)
    : settings_(settings),
      around_{[&finder](double x_m, double y_m) { return finder.FloorAt(x_m, y_m); },
              [&finder](const Vec3d& point_m) { return finder.CellSizeAt(point_m); }},
      weather_(settings.weather, settings.inflow) {}

std::unique_ptr<LayerEdit> WindControls::Edit(SceneEdit& scene, double now_s) {
  return std::make_unique<Batch>(*this, scene, now_s);
}

void WindControls::AddLasting(double time_s, const Vec3d& drift_m, const Tick& tick,
                              std::vector<Emitter>& emitters) const {
  for (const Updraft& updraft : settings_.updrafts)
    updraft.AddEmitters(time_s, drift_m, settings_.site.ground, emitters);
  const auto most_mps = static_cast<float>(settings_.weather.max_push_mps);
  // What a body carries may be faster than a command may be.
  const auto add = [&](const Emitter& given) {
    Emitter& emitter = emitters.emplace_back(Later(given, time_s - tick.time_s));
    const float top_mps =
        Length(emitter.velocity_mps) + Length(emitter.spin_radps) * emitter.shape.Reach();
    if (top_mps <= most_mps) return;
    emitter.velocity_mps = emitter.velocity_mps * (most_mps / top_mps);
    emitter.spin_radps = emitter.spin_radps * (most_mps / top_mps);
  };
  for (const Collider& collider : tick.influences.colliders) {
    if ((collider.felt_by & kWindBit) != 0) add(EmitterOf(collider.part));
  }
  std::ranges::for_each(tick.influences.wind_emitters, add);
}

WindForcing WindControls::ForcingAt(double now_s, const Vec3d& drift_m, const Tick& tick,
                                    uint64_t last_tick) {
  emitters_.clear();
  AddLasting(now_s, drift_m, tick, emitters_);
  Influences::AddSince(last_tick, tick.influences.blasts, emitters_);
  return {weather_.At(now_s), emitters_, tick.influences.patches, now_s};
}

}  // namespace leeward
