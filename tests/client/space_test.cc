#include "client/api/space.h"

#include <gtest/gtest.h>

#include "client/api/requests.h"
#include "client/cache/frame_check.h"
#include "kernels/wind/gusts.h"
#include "kernels/wind/projection.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

struct Engine {
  int32_t axes;
  LwPoint east_1_north_2_up_3;
  bool left_handed;
};

Vec3f Vector(const LwVector& v) { return {v.x, v.y, v.z}; }

class SpaceTest : public ::testing::TestWithParam<Engine> {
 protected:
  static constexpr Vec3d kOriginM{612'345.678, 4'987'654.321, 1500};

  const LwPoint point = GetParam().east_1_north_2_up_3;
  const LwVector vector{static_cast<float>(point.x), static_cast<float>(point.y),
                        static_cast<float>(point.z)};
  const float units = vector.x;
  const Space space =
      *Space::From({sizeof(LwSpace), GetParam().axes, 0, {kOriginM.x, kOriginM.y, kOriginM.z}});
};

TEST_P(SpaceTest, PointsKeepMicrometresFarFromZeroAndThroughAShift) {
  const Vec3d world = kOriginM + Vec3d{1, 2, 3};
  EXPECT_LT(Length(space.PointToWorld(point, false) - world), 1e-6);
  EXPECT_NEAR(space.PointToWorld(point, true).z, 3, 1e-9);
  EXPECT_NEAR(space.PointToGame(world, false).z, point.z, 1e-6);
  EXPECT_EQ(Vector(space.VectorToGame({1, 2, 3})), Vector(vector));
  EXPECT_LT(Length(space.Shifted(point)->PointToWorld({}, false) - world), 1e-6);
  EXPECT_THAT(space.Shifted({std::nan(""), 0, 0}), FailsWith("origin_m"));
}

// A game that projects the raw flow in its own space must get what the world's projection gives.
TEST_P(SpaceTest, RawFlowProjectsAlikeInBothSpaces) {
  Flowf flow{{3, -4, 1}, {0.1f, -0.25f, 0.3f}, AmbientIntensity({6, 8, 0}, 0.3f), 1.1f};
  flow.intensity = Rotate(FromAxisAngle({1, 2, -1}, 0.7f), flow.intensity);
  const LwFlow raw = space.FlowToGame(flow);
  const float* const q = raw.twist_accel;
  const DualQuaternionf twist_accel{{q[0], {q[1], q[2], q[3]}}, {q[4], {q[5], q[6], q[7]}}};
  Shf intensity;
  std::ranges::copy(raw.intensity, intensity.c);

  for (const Vec3f& toward : {Vec3f{1, 2, 3}, {-3, 1, 0.5}, {0.2, -1, 2}, {0, 0, -1}}) {
    const Vec3f in_game = Normalized(Vector(space.VectorToGame(toward)));
    const Vec3f got = Transform(twist_accel, in_game * std::sqrt(Evaluate(intensity, in_game)));
    const Vec3f expected = Vector(space.VectorToGame(FlowToward(flow, Normalized(toward))));
    EXPECT_LT(Length(got - expected), 1e-4f * units);
  }
}

TEST_P(SpaceTest, EmittersArriveInWorldAxesAndMetres) {
  LwCommand command = lw_default_command(LW_COMMAND_CREATE_EMITTER);
  command.position = point;
  command.direction = command.velocity = vector;
  command.speed = 5 * units;
  command.shape = LW_SHAPE_BOX;
  command.box_size = {std::fabs(vector.x), std::fabs(vector.y), std::fabs(vector.z)};
  const v1::Emitter fan = ToCommand(command, space)->create_emitter();
  EXPECT_LT(Length(ToVector(fan.position_m()) - kOriginM - Vec3d{1, 2, 3}), 1e-6);
  EXPECT_LT(Length(ToVector(fan.velocity_mps()) - Vec3d{1, 2, 3}), 1e-9);
  EXPECT_LT(Length(ToVector(fan.shape().box().size_m()) - Vec3d{1, 2, 3}), 1e-9);
  EXPECT_LT(Length(Normalized(ToVector(fan.direction())) - Normalized(Vec3d{1, 2, 3})), 1e-9);
  EXPECT_DOUBLE_EQ(fan.speed_mps(), 5);
  EXPECT_FALSE(fan.has_lifetime_s());

  command.emitter = LW_EMITTER_VORTEX;
  EXPECT_DOUBLE_EQ(ToCommand(command, space)->create_emitter().speed_mps(),
                   GetParam().left_handed ? -5 : 5);
}

INSTANTIATE_TEST_SUITE_P(Engines, SpaceTest,
                         ::testing::Values(Engine{LW_AXES_LEEWARD, {1, 2, 3}, false},
                                           Engine{LW_AXES_UNITY, {1, 3, 2}, true},
                                           Engine{LW_AXES_UNREAL, {100, -200, 300}, true},
                                           Engine{LW_AXES_GODOT, {1, 3, -2}, false}),
                         [](const auto& each) { return std::to_string(each.param.axes); });

TEST(RequestsTest, WhatIsUnsetIsLeftOutButNanIsPassedOnToBeRefused) {
  LwCommand move = lw_default_command(LW_COMMAND_MOVE_EMITTER);
  move.name = "fan";
  EXPECT_EQ(ToCommand(move, {})->ShortDebugString(), "move_emitter { name: \"fan\" }");
  LwCommand weather = lw_default_command(LW_COMMAND_SET_WEATHER);
  weather.sway = std::nan("");
  EXPECT_EQ(ToCommand(weather, {})->ShortDebugString(), "set_weather { weather { sway: nan } }");
  EXPECT_THAT(ToCommand(lw_default_command(LW_COMMAND_CREATE_EMITTER), {}), FailsWith("position"));
  EXPECT_THAT(ToCommand(lw_default_command(99), {}), FailsWith("kind is 99"));
}

TEST(RequestsTest, ARadiusAloneMakesASphereAndASpeedIsNeeded) {
  LwCommand fan = lw_default_command(LW_COMMAND_CREATE_EMITTER);
  fan.name = "fan";
  fan.position = {1, 2, 3};
  EXPECT_THAT(ToCommand(fan, {}), FailsWith("speed is unset"));
  fan.speed = 9;
  EXPECT_FALSE(ToCommand(fan, {})->create_emitter().has_shape());
  fan.radius = -5;
  EXPECT_EQ(ToCommand(fan, {})->create_emitter().shape().sphere().radius_m(), -5);
}

}  // namespace
}  // namespace leeward::testing
