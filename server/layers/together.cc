#include "server/layers/together.h"

namespace leeward {
namespace {

// Nothing, unless the command removes a thing from the scene. Then it is its notice.
std::optional<std::string> RemoveThing(const v1::Command& command, SceneEdit& edit) {
  switch (command.action_case()) {
    case v1::Command::kRemoveBody:
      return edit.Remove(Family::kBody, command.remove_body().name());
    case v1::Command::kRemoveEmitter:
      return edit.Remove(Family::kWind, command.remove_emitter().name());
    case v1::Command::kRemoveWaterEmitter:
      return edit.Remove(Family::kWater, command.remove_water_emitter().name());
    case v1::Command::kRemoveVolumeEmitter:
      return edit.Remove(Family::kVolume, command.remove_volume_emitter().name());
    default:
      return std::nullopt;
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ApplyCommands(
    Scene& scene, std::span<const std::unique_ptr<Layer>> layers, const Sender& sender,
    std::span<const v1::Command* const> commands, Preparation* prepared) {
  std::optional<Preparation> own;
  if (prepared == nullptr &&
      std::ranges::any_of(commands, [](const v1::Command* one) { return IsSlow(*one); })) {
    prepared = &own.emplace(scene.ground, layers, commands);
    prepared->Run();
  }
  if (prepared != nullptr) LW_RETURN_IF_ERROR(prepared->status());
  SceneEdit edit(scene, sender);
  edit.price = [&](const RigidBody& body, Costs& costs) {
    for (const auto& layer : layers) layer->Price(body, costs);
  };
  std::vector<std::unique_ptr<LayerEdit>> edits(layers.size());
  std::vector<std::string> notices(commands.size());
  for (size_t index = 0; index < commands.size(); ++index) {
    const v1::Command& command = *commands[index];
    if (std::optional<std::string> notice = prepared != nullptr && IsEdit(command)
                                                ? prepared->NoticeOf(command)
                                                : RemoveThing(command, edit)) {
      notices[index] = *std::move(notice);
      continue;
    }
    for (size_t layer = 0; layer < layers.size(); ++layer) {
      if (!layers[layer]->handles(command)) continue;
      if (edits[layer] == nullptr) edits[layer] = layers[layer]->Edit(edit);
      edits[layer]->prepared = prepared != nullptr ? prepared->Take(command) : nullptr;
      LW_RETURN_IF_ERROR(
          OfCommand(command, commands.size(), edits[layer]->Add(command, notices[index])));
    }
  }
  edit.Commit();
  for (const std::unique_ptr<LayerEdit>& each : edits) {
    if (each != nullptr) each->Commit();
  }
  if (prepared != nullptr) prepared->Commit();
  return notices;
}

Tick BeginTick(Scene& scene, std::span<const std::unique_ptr<Layer>> layers, const Fields& fields,
               const TickTime& time) {
  FeltTicks felt;
  for (const auto& layer : layers) layer->NoteFelt(felt);
  scene.BeginTick(time.number, time.time_s, time.ticks_per_frame, felt);
  return {time.number,
          time.time_s,
          time.start_time_s + time.time_s,
          time.tick_s * time.ticks_per_frame,
          scene,
          scene.influences(),
          fields,
          scene.loads()};
}

// The wind is the first layer, if there is one.
bool Fields::has_wind() const { return !layers_.empty() && layers_.front()->is_wind(); }

std::vector<WindPoint> Fields::WindAt(std::span<const Vec3d> points_m, double time_s) const {
  std::vector<WindPoint> winds(points_m.size());
  if (has_wind() && !points_m.empty()) layers_.front()->FillWind(points_m, time_s, winds);
  return winds;
}

std::vector<WaterPoint> Fields::WaterAt(std::span<const Vec3d> points_m, WaterParts parts,
                                        double time_s) const {
  std::vector<WaterPoint> waters(points_m.size());
  AddWater(points_m, parts, time_s, waters);
  return waters;
}

double Fields::CellOf(WaterParts part) const {
  double cell_m = 0;
  for (const auto& layer : layers_) cell_m = std::max(cell_m, layer->water_cell_m(part));
  return cell_m;
}

void Fields::AddWater(std::span<const Vec3d> points_m, WaterParts parts, double time_s,
                      std::span<WaterPoint> waters) const {
  if (points_m.empty()) return;
  for (const auto& layer : layers_) layer->AddWater(points_m, parts, time_s, waters);
}

}  // namespace leeward
