// A game's rigid body, for the tests of bodies through libleeward.
#pragma once

#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "kernels/math/dual_quaternion.h"
#include "tests/end_to_end/library_fixture.h"

namespace leeward::testing {

// The island is far from where the tests float things.
inline constexpr char kCalmSea[] = R"(
terrain: {procedural: {kind: island, size_m: 256}}
ocean: {resolution: 64, weather: {speed_mps: 0}}
)";
inline constexpr double kGameStepS = 1.0 / 60;

inline Vec3d ToVec(const LwVector& v) { return {v.x, v.y, v.z}; }
inline Vec3d ToVec(const LwPoint& p) { return {p.x, p.y, p.z}; }
inline LwVector ToLw(const Vec3d& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}
inline LwQuaternion ToLw(const Quaterniond& q) {
  const auto [x, y, z] = ToLw(q.v);
  return {static_cast<float>(q.w), x, y, z};
}

inline LwPart BoxPart(const LwVector& size, const LwVector& position = {}) {
  LwPart box = lw_default_part(LW_PART_BOX);
  box.box_size = size;
  box.position = position;
  return box;
}

// Semi-implicit Euler, in whichever axes and units the game has.
struct Rigid {
  LwBody Described() const {
    LwBody body = lw_default_body();
    body.name = name.c_str();
    body.parts = parts.data();
    body.part_count = parts.size();
    body.mass_kg = mass_kg;
    body.ignores = ignores;
    body.position = place();
    body.orientation = ToLw(turn);
    body.velocity = ToLw(velocity);
    body.spin = ToLw(spin);
    return body;
  }
  LwPoint place() const { return {position.x, position.y, position.z}; }

  void Step(const LwLoad& load, double step_s = kGameStepS) {
    const Vec3d gain = (ToVec(load.force_n) / mass_kg - up * 9.81) * (units * step_s);
    velocity += gain + (gain - up * Dot(gain, up)) * (haste - 1);
    spin += ToVec(load.torque_nm) * (step_s / inertia_kgm2);
    position += velocity * step_s;
    turn = FromTurn(spin * step_s) * turn;
  }
  // It sets itself, and takes a step under its load and a level push.
  LwBodyLoad Float(lw::Client& client, const Vec3d& push_n = {}, double step_s = kGameStepS) {
    LwBodyLoad load{};
    EXPECT_LW(client.SetBody(Described()));
    EXPECT_LW(client.BodyLoad(name.c_str(), step_s, load));
    Step({ToLw(ToVec(load.total.force_n) + push_n), load.total.torque_nm}, step_s);
    return load;
  }

  std::string name;
  std::vector<LwPart> parts;
  double mass_kg = 1, inertia_kgm2 = 1;
  Vec3d position, velocity, spin;
  Quaterniond turn = Quaterniond::Identity();
  uint32_t ignores = 0;
  Vec3d up{0, 0, 1};
  double units = 1;  // To a metre.
  // It gathers level speed this many times sooner, which leaves its steady speed as it is.
  double haste = 1;
};

// Calls `frame(time_s)` 60 times a second, and catches up if it falls behind.
inline void Play(double seconds, const std::function<void(double)>& frame) {
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step * kGameStepS < seconds; ++step) {
    std::this_thread::sleep_until(start + std::chrono::duration<double>(step * kGameStepS));
    frame(step * kGameStepS);
  }
}

class BodiesTest : public LibraryTest {
 protected:
  // Returns once the client has all the water there.
  lw::Client Afloat(std::span<const LwPoint> places, double budget_kbps = LW_UNSET,
                    int32_t axes = LW_AXES_LEEWARD, const char* owner = nullptr) const {
    const LwSpace space = lw_default_space(axes);
    LwClientOptions options = Options();
    options.space = &space;
    options.owner = owner;
    lw::Client client = Open(options);
    LwInterest interest = lw_default_interest();
    interest.budget_kbps = budget_kbps;
    EXPECT_LW(client.SetInterest(places, interest));
    std::vector<LwWater> waters(places.size());
    EXPECT_TRUE(WaitUntil([&] {
      EXPECT_LW(client.Water(places, waters));
      return std::ranges::count(waters, LW_SAMPLE_AGREED, &LwWater::flags) == std::ssize(waters);
    }));
    return client;
  }

  static std::vector<LwBodyInfo> Listed(
      const lw::Client& client, const LwSampleOptions& options = lw_default_sample_options()) {
    std::vector<LwBodyInfo> bodies(128);
    bodies.resize(client.Bodies(bodies, options).size());
    return bodies;
  }
};

}  // namespace leeward::testing
