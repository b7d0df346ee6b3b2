#include "server/cli/readings.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/math/spherical_harmonics.h"
#include "server/stream/vectors.h"

namespace leeward {
namespace {

constexpr double kCalmMps = 1e-3;

bool IsCalm(const v1::WindSample& wind) {
  return std::hypot(wind.velocity_mps().x(), wind.velocity_mps().y()) < kCalmMps;
}

void AddWind(const v1::WindSample& wind, std::vector<Reading>& readings) {
  const Vec3d mean = VectorOf(wind.velocity_mps()), gusty = VectorOf(wind.gusty_mps());
  const GustDeviations gusts = DeviationsOf(wind);
  readings.insert(readings.end(), {{"wind_x_mps", mean.x},
                                   {"wind_y_mps", mean.y},
                                   {"wind_z_mps", mean.z},
                                   {"wind_speed_mps", Length(mean), true},
                                   {"wind_from_deg", FromDegrees(wind)},
                                   {"gusty_x_mps", gusty.x},
                                   {"gusty_y_mps", gusty.y},
                                   {"gusty_z_mps", gusty.z},
                                   {"gusty_speed_mps", Length(gusty), true},
                                   {"gust_sd_x_mps", gusts.axes_mps.x},
                                   {"gust_sd_y_mps", gusts.axes_mps.y},
                                   {"gust_sd_z_mps", gusts.axes_mps.z},
                                   {"gust_sd_along_mps", gusts.along_mps},
                                   {"gust_sd_across_mps", gusts.across_mps}});
}

void AddWater(const v1::WaterSample& water, std::vector<Reading>& readings) {
  const bool wet = water.kind() != v1::WaterSample::KIND_UNSPECIFIED;
  const Vec3d velocity = VectorOf(water.velocity_mps());
  readings.insert(readings.end(), {{"water_depth_m", water.depth_m(), true},
                                   {"water_level_m", wet ? water.height_m() : kNoReading, true},
                                   {"water_x_mps", velocity.x},
                                   {"water_y_mps", velocity.y},
                                   {"water_z_mps", velocity.z},
                                   {"water_speed_mps", Length(velocity), true}});
}

void AddVolume(const v1::PointSample& sample, std::vector<Reading>& readings) {
  const v1::VolumeSample& volume = sample.volume();
  const double speed_mps =
      sample.has_volume() ? Length(VectorOf(volume.velocity_mps())) : kNoReading;
  const bool gas = volume.kind() == v1::VOLUME_KIND_GAS;
  readings.insert(readings.end(),
                  {{"volume_speed_mps", speed_mps, true},
                   {"smoke", gas ? volume.smoke() : kNoReading, true},
                   {"temperature_k", gas ? volume.temperature_k() : kNoReading, true}});
}

// A load of zero may have no numbers.
template <class Load>
LoadReading With(LoadReading reading, const Load& load) {
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < load.force_n_size()) reading.force_n[axis] = load.force_n(axis);
    if (axis < load.torque_nm_size()) reading.torque_nm[axis] = load.torque_nm(axis);
  }
  return reading;
}

void AddBody(const v1::BodyReport& body, const v1::SampleResponse& world,
             std::vector<LoadReading>& loads) {
  const auto add = [&](const char* source, const v1::Load& load) {
    loads.push_back(With({"body", body.owner(), body.body().name(), source}, load));
  };
  const v1::BodyLoad& load = body.load();
  add("total", load.total());
  add("air", load.air());
  add("water", load.water());
  if (!world.volumes().empty()) {
    add("liquid", load.liquid());
    add("matter", load.matter());
  }
  if (!world.deformables().empty()) add("deformables", load.deformables());
}

}  // namespace

// The SH's even bands are the covariance C, so the variance along a direction d is dᵀ C d.
GustDeviations DeviationsOf(const v1::WindSample& wind) {
  Sh<double> intensity;
  std::copy_n(wind.intensity().begin(), std::min(wind.intensity_size(), kShCount), intensity.c);
  const Symmetric3<double> covariance = QuadraticForm(intensity);
  const auto toward = [&](const Vec3d& direction) {
    return std::sqrt(std::max(Dot(direction, covariance * direction), 0.0));
  };
  GustDeviations gusts{{toward({1, 0, 0}), toward({0, 1, 0}), toward({0, 0, 1})}};
  if (IsCalm(wind)) return gusts;
  const Vec3d along = Normalized(Vec3d{wind.velocity_mps().x(), wind.velocity_mps().y(), 0});
  gusts.along_mps = toward(along);
  gusts.across_mps = toward({-along.y, along.x, 0});
  return gusts;
}

double FromDegrees(const v1::WindSample& wind) {
  if (IsCalm(wind)) return kNoReading;
  const double toward_rad = std::atan2(wind.velocity_mps().x(), wind.velocity_mps().y());
  return std::fmod(180 + 180 / std::numbers::pi * toward_rad, 360);
}

double FloodDepthOf(const v1::PointSample& sample) {
  return sample.water().kind() == v1::WaterSample::KIND_LIQUID ? sample.water().depth_m()
                                                               : sample.river().depth_m();
}

std::vector<Reading> ReadingsOf(const v1::PointSample& sample, bool has_volumes) {
  std::vector<Reading> readings;
  if (sample.has_wind()) AddWind(sample.wind(), readings);
  if (sample.has_water()) AddWater(sample.water(), readings);
  if (has_volumes) AddVolume(sample, readings);
  return readings;
}

std::vector<LoadReading> LoadsOf(const v1::SampleResponse& response,
                                 const std::vector<std::string>& solid_names) {
  std::vector<LoadReading> loads;
  for (const v1::BodyReport& body : response.bodies()) AddBody(body, response, loads);
  for (const v1::VolumeReport& volume : response.volumes()) {
    for (const v1::ColliderLoad& load : volume.state().loads()) {
      const bool solid = load.owner().empty() && std::ranges::count(solid_names, load.name()) > 0;
      loads.push_back(With(
          {solid ? "solid" : "collider", load.owner(), load.name(), volume.info().name()}, load));
    }
  }
  for (const v1::DeformableReport& deformable : response.deformables()) {
    for (const v1::PinLoad& load : deformable.loads())
      loads.push_back(With({"pin", "", load.name(), deformable.info().name()}, load));
  }
  return loads;
}

std::vector<Reading> ReadingsOf(const LoadReading& load) {
  return {{"force_x_n", load.force_n.x},     {"force_y_n", load.force_n.y},
          {"force_z_n", load.force_n.z},     {"force_n", Length(load.force_n), true},
          {"torque_x_nm", load.torque_nm.x}, {"torque_y_nm", load.torque_nm.y},
          {"torque_z_nm", load.torque_nm.z}, {"torque_nm", Length(load.torque_nm), true}};
}

}  // namespace leeward
