#include "client/api/space.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/api/parts.h"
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

TEST_P(SpaceTest, ARidersPlaceIsInItsBodysAxesWhereverTheOriginIs) {
  LwCommand command = lw_default_command(LW_COMMAND_SET_WATER_EMITTER);
  command.emitter = LW_WATER_EMITTER_HULL;
  command.body = "boat";
  EXPECT_EQ(ToVector(ToCommand(command, space)->set_water_emitter().position_m()), Vec3d{});
  command.position = point;
  command.teleport = true;
  command.kind = LW_COMMAND_MOVE_PIN;
  const v1::Motion motion = ToCommand(command, space)->move_pin().motion();
  EXPECT_LT(Length(ToVector(motion.position_m()) - Vec3d{1, 2, 3}), 1e-9);
  EXPECT_EQ(motion.body(), "boat");
  EXPECT_TRUE(motion.teleport());
  command.kind = LW_COMMAND_SPLASH;
  EXPECT_THAT(ToCommand(command, space), FailsWith("only emitters, pins and surfaces ride"));
}

TEST_P(SpaceTest, PartsArriveInWorldAxesAndAreListedAsTheyWereGiven) {
  const LwVector sizes{std::fabs(vector.x), std::fabs(vector.y), std::fabs(vector.z)};
  std::vector<LwPart> parts;
  for (const int32_t kind :
       {LW_PART_ROTOR, LW_PART_BOX, LW_PART_FOIL, LW_PART_SPHERE, LW_PART_CAPSULE, LW_PART_CONE}) {
    LwPart& part = parts.emplace_back(lw_default_part(kind));
    part.position = vector;
    part.orientation = {0.1f, 0.7f, -0.5f, 0.5f};
    part.radius = kind == LW_PART_BOX || kind == LW_PART_FOIL ? 0 : units;
    part.length = kind == LW_PART_CAPSULE || kind == LW_PART_CONE ? 4 * units : 0;
  }
  parts[1].box_size = sizes;
  parts[1].drag = {sizes.x / units, sizes.y / units, sizes.z / units};
  parts[2].area_m2 = 5;
  parts[2].span = 3 * units;
  LwBody body = lw_default_body();
  body.parts = parts.data();
  body.part_count = parts.size();
  body.ignores = LW_IGNORE_RIVER;
  const auto form = BodyForm::Make(*ToUpdate(body, space)->parts, nullptr);
  const SolidPart& box = form->model.solids[0];
  EXPECT_EQ(form->model.felt_by, kAllLayers - kRiverBit);
  EXPECT_LT(Length(box.shape.half_size * 2.0f - Vec3f{1, 2, 3}) + Length(box.drag - Vec3f{1, 2, 3}),
            1e-6);
  // The game turns a point of the part as the world does.
  const Vec3f turned = Rotate(Quaternionf{0.1f, {0.7f, -0.5f, 0.5f}}, Vector(vector));
  EXPECT_LT(Length(Vector(space.VectorToGame(Rotate(box.rotation, box.centre_m))) - turned),
            1e-5 * units);

  std::vector<LwPart> listed(parts.size());
  ASSERT_EQ(DescribeParts(*form, space, listed), parts.size());
  const auto numbers = [](const LwPart& p) {
    return std::vector<double>{1.0 * p.kind,    p.position.z, p.orientation.y,
                               p.orientation.z, p.box_size.y, p.radius,
                               p.length,        p.area_m2,    std::max(p.span, 0.0)};
  };
  for (size_t i = 0; i < parts.size(); ++i)
    EXPECT_THAT(numbers(listed[i]),
                ::testing::Pointwise(::testing::DoubleNear(1e-4), numbers(parts[i])));
}

TEST_P(SpaceTest, ADeformablesOrientationSurvivesAsAnglesEvenWithItsXUpright) {
  for (const LwQuaternion& turn :
       {LwQuaternion{1, 7, -5, 5}, {1, 0, 1, 0}, {1, 0, 0, 1}, {1, 1, 1, -1}, {1, 1, 1, 1}}) {
    LwDeformableDef def = lw_default_deformable_def(LW_DEFORMABLE_HAIR);
    def.orientation = turn;
    const Vec3d angles =
        ToVector(ToCommand(def, space)->create_deformable().rotation_deg()) * kRadiansADegree;
    const Quaterniond made =
        FromTurn({0, 0, angles.z}) * FromTurn({0, angles.y, 0}) * FromTurn({angles.x, 0, 0});
    EXPECT_NEAR(std::abs(Dot(made, *space.TurnToWorld(turn))), 1, 1e-9);
  }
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

TEST(RequestsTest, ADefinitionsFieldsJoinThoseOfItsDescription) {
  LwVolumeDef def = lw_default_volume_def(LW_VOLUME_MATTER);
  EXPECT_THAT(ToCommand(def, {}), FailsWith("material is 0"));
  def.material = LW_MATERIAL_SAND;
  def.density_kgm3 = 1500;
  def.description = R"({"mpm": {"friction_deg": 40}})";
  EXPECT_EQ(ToCommand(def, {})->create_volume().mpm().ShortDebugString(),
            "material: MATERIAL_SAND density_kgm3: 1500 friction_deg: 40");
  def = lw_default_volume_def(LW_VOLUME_LIQUID);
  def.liquid = LW_LIQUID_SPH;
  EXPECT_EQ(ToCommand(def, {})->create_volume().ShortDebugString(), "position_m { } sph { }");
  def.fed = true;
  EXPECT_THAT(ToCommand(def, {}), FailsWith("SPH cannot be fed"));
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
