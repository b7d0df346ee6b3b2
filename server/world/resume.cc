#include "server/world/resume.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/scene/migration.h"

namespace leeward {
namespace {

using Note = std::function<void(const std::string&)>;

absl::Status ResumeGround(const Snapshot& saved, const WorldParts& parts, const Note& note) {
  const store::v1::TerrainEdits edits =
      saved.terrain ? StoreEdits(*saved.terrain) : saved.header.edits();
  if (edits.ByteSizeLong() == 0) return absl::OkStatus();
  const std::shared_ptr<Ground>& ground = parts.scene->ground;
  if (ground == nullptr) {
    note("its terrain's edits are left out, since it now has no terrain");
    return absl::OkStatus();
  }
  Preparation work(
      ground, parts.layers,
      [&](const std::shared_ptr<const Terrain>& now) {
        return RestoreEdits(now, edits, ground->memory().left().host_bytes, note);
      },
      false);
  work.Run();
  if (work.status().ok()) work.Commit();
  if (!work.objection().ok())
    note("its edits are kept, although " + std::string(work.objection().message()));
  return work.status();
}

absl::Status ResumeLayer(const LayerSnapshot& saved, const v1::World& was, uint64_t tick,
                         Layer& layer) {
  LW_ASSIGN_OR_RETURN(const std::optional<LayerSnapshot> refitted, layer.Refit(saved, was));
  if (refitted) return layer.Restore(*refitted, tick);
  if (!saved.kept && (!saved.far || layer.is_split())) return layer.Restore(saved, tick);
  LW_ASSIGN_OR_RETURN(const LayerSnapshot near, BringNear(saved));
  return layer.Restore(near, tick);
}

absl::Status ResumeScene(const Snapshot& saved, const WorldParts& parts) {
  store::v1::SceneState scene;
  if (!scene.ParseFromString(saved.header.scene()))
    return absl::DataLossError("its scene cannot be read");
  for (int index = 0; !saved.header.has_scene() && index < saved.header.layers_size(); ++index)
    GatherThings(saved.header.layers(index).name(), saved.layers[index].message, parts.first_tick,
                 scene);
  return parts.scene->Restore(scene, parts.first_tick, saved.header.elapsed_s());
}

// A new layer gets the weather and the rain that commands have given the others.
void PassSettingsOn(const WorldParts& parts, std::span<Layer* const> fresh) {
  std::vector<v1::Command> settings;
  for (const auto& layer : parts.layers) layer->AddSettings(settings);
  SceneEdit scene(*parts.scene);
  for (Layer* layer : fresh) {
    for (const v1::Command& command : settings) {
      if (!layer->handles(command)) continue;
      std::string notice;
      const std::unique_ptr<LayerEdit> edit = layer->Edit(scene);
      if (edit->Add(command, notice).ok()) edit->Commit();
    }
  }
}

}  // namespace

absl::Status Resume(const Snapshot& saved, const v1::World& description, WorldParts& parts) {
  // It is the saved tick, unless the rate has changed.
  parts.first_tick = std::llround(std::ceil(saved.header.elapsed_s() * TickHz(description) - 1e-3));
  const Note note = [&](const std::string& text) {
    spdlog::warn("world {}: {}", description.name(), text);
    parts.warnings.push_back(text);
  };
  LW_RETURN_IF_ERROR(ResumeGround(saved, parts, note));
  const auto& entries = saved.header.layers();
  std::set<std::string> names;
  std::vector<Layer*> fresh;
  for (const auto& layer : parts.layers) {
    v1::LayerInfo info;
    layer->Describe(info);
    names.insert(info.name());
    const auto entry = std::ranges::find(entries, info.name(), &store::v1::Checkpoint::Layer::name);
    if (entry != entries.end()) {
      const absl::Cleanup forget = [&, quiet = std::exchange(layer->note, note)] {
        layer->note = quiet;
      };
      LW_RETURN_IF_ERROR(ResumeLayer(saved.layers[entry - entries.begin()],
                                     saved.header.description(), parts.first_tick, *layer));
      continue;
    }
    fresh.push_back(layer.get());
    layer->StartAt(parts.first_tick, saved.header.elapsed_s());
    // These keep nothing that they cannot find again.
    if (!info.has_bodies() && !info.has_coast() && !info.has_swell())
      note("the " + info.name() + " layer is new, and starts now");
  }
  for (const store::v1::Checkpoint::Layer& entry : entries) {
    if (!names.contains(entry.name()) && entry.name() != "coast" && entry.name() != "swell")
      note("the " + entry.name() + " layer has gone, and its state with it");
  }
  LW_RETURN_IF_ERROR(ResumeScene(saved, parts));
  PassSettingsOn(parts, fresh);
  return absl::OkStatus();
}

}  // namespace leeward
