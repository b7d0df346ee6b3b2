// `leeward inject`, for water. The server judges the values.
#include "client/cli/inject_command.h"

namespace leeward::cli {
namespace {

void AddEmitter(CLI::App& inject, Invocation& invocation, v1::WaterEmitterKind kind,
                const std::string& name, const std::string& description) {
  using Emitter = v1::WaterEmitter;
  InjectCommand water(inject, invocation, name, description);
  Emitter* const emitter = water.command().mutable_set_water_emitter();
  emitter->set_kind(kind);
  std::vector<CLI::Option*> motion = {
      water.Vector("--at", emitter->mutable_position_m(), "Its middle")->required()};
  water.Number("--radius", emitter, &Emitter::set_radius_m, "In m. Default: one cell");
  water.Number("--length", emitter, &Emitter::set_length_m,
               "Between the centres of its ends, in m");
  water.Vector("--direction", emitter->mutable_direction(),
               "Of its length. Default: along its velocity, or east");
  if (kind == v1::WATER_EMITTER_KIND_SOURCE) {
    water.Number("--discharge", emitter, &Emitter::set_discharge_m3ps, "In m³/s. Negative drains")
        ->required();
  }
  if (kind == v1::WATER_EMITTER_KIND_POUR) {
    water.Number("--volume", emitter, &Emitter::set_volume_m3, "In m³. Negative takes water away")
        ->required();
  }
  if (kind == v1::WATER_EMITTER_KIND_CURRENT || kind == v1::WATER_EMITTER_KIND_HULL) {
    CLI::Option* velocity = water.Vector("--velocity", emitter->mutable_velocity_mps(), "In m/s");
    velocity->required();
    if (kind == v1::WATER_EMITTER_KIND_HULL) motion.push_back(velocity);
  }
  water.Ride(emitter, motion);
  if (kind == v1::WATER_EMITTER_KIND_HULL || kind == v1::WATER_EMITTER_KIND_SPLASH) {
    water.Number("--depth", emitter, &Emitter::set_depth_m, "In m. Default: 0.5");
  }
  if (kind == v1::WATER_EMITTER_KIND_POUR || kind == v1::WATER_EMITTER_KIND_SPLASH) return;
  emitter->set_name(name);
  water.Name(emitter, "For remove-water")->default_str(name);
  water.Number("--lifetime", emitter, &Emitter::set_lifetime_s, "In seconds. Default: 60");
}

}  // namespace

void AddWaterCommands(CLI::App& inject, Invocation& invocation) {
  AddEmitter(inject, invocation, v1::WATER_EMITTER_KIND_SOURCE, "source",
             "Feed the river, or drain it");
  AddEmitter(inject, invocation, v1::WATER_EMITTER_KIND_POUR, "pour",
             "Add water to the river, once");
  AddEmitter(inject, invocation, v1::WATER_EMITTER_KIND_CURRENT, "current",
             "Push the river's water");
  AddEmitter(inject, invocation, v1::WATER_EMITTER_KIND_HULL, "hull",
             "Drive a hull that leaves a wake");
  AddEmitter(inject, invocation, v1::WATER_EMITTER_KIND_SPLASH, "splash", "Make one ring of waves");

  InjectCommand remove(inject, invocation, "remove-water", "End a source, a current or a hull");
  remove.Name(remove.command().mutable_remove_water_emitter(), "The emitter's")->required();

  InjectCommand gate(inject, invocation, "gate", "Open or shut one of the river's gates");
  gate.Name(gate.command().mutable_set_gate(), "The gate's")->required();
  gate.Number("--opening", gate.command().mutable_set_gate(), &v1::SetGate::set_opening,
              "From 0, shut, to 1")
      ->required();

  InjectCommand sea(inject, invocation, "sea-level", "Raise or lower the sea's mean level");
  v1::SetSeaLevel* const change = sea.command().mutable_set_sea_level();
  sea.Number("--level", change, &v1::SetSeaLevel::set_level_m, "Its new height, in m")->required();
  sea.Number("--ramp", change, &v1::SetSeaLevel::set_ramp_s,
             "The seconds that it takes. Default: 60");

  InjectCommand rain(inject, invocation, "rain",
                     "Set the rain on the river's terrain, and on wet surfaces");
  rain.Number("--rate", rain.command().mutable_set_rain(), &v1::SetRain::set_mm_per_h,
              "In mm an hour")
      ->required();
}

}  // namespace leeward::cli
