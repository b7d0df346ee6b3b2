#include <map>

#include "kernels/device/device.h"
#include "kernels/device/gpu.h"
#include "server/assets/terrain_edits.h"
#include "server/layers/table.h"
#include "server/ranks/crew.h"
#include "server/ranks/together.h"

namespace leeward {
namespace {

using peer::v1::Order;

class Follower {
 public:
  Follower(Ranks& ranks, const LayerContext& context, const PrepareContext& prepare)
      : ranks_(ranks), context_(context), prepare_(prepare) {}

  void Follow(const Order& order) {
    if (order.kind() == Order::KIND_CREATE) return Create(order.layer(), order.create());
    Held& held = layers_.at(order.layer());
    Layer& layer = *held.layer;
    switch (order.kind()) {
      case Order::KIND_DESTROY:
        layers_.erase(order.layer());
        return;
      case Order::KIND_APPLY:
        return Apply(order, held);
      case Order::KIND_ADVANCE:
        return Advance(order, layer);
      case Order::KIND_LEND:
        return layer.Lend();
      case Order::KIND_AUDIT:
        layer.Audit();
        return;
      case Order::KIND_SAVE:
        layer.Save(held.saved);
        return EndIfFailed(layer.stats().failure);
      case Order::KIND_SEND_SAVED:
        SendBlocks(ranks_, held.saved, RanksOf(layer), order.round(), {});
        return;
      case Order::KIND_DIGEST_SAVED:
        DigestOfSent(ranks_, held.saved, RanksOf(layer));
        return;
      case Order::KIND_RESTORE:
        return RestoreTogether(ranks_, layer, {.message = order.message()}, order.tick())
            .IgnoreError();
      case Order::KIND_RECOVER:
        if (!order.from_saved()) return layer.Recover(nullptr);
        return RecoverFrom(held.saved, layer);
      case Order::KIND_START_AT:
        return layer.StartAt(order.tick(), order.time_s());
      case Order::KIND_FOLLOW_GROUND:
        return FollowGround(order, held);
      default:
        ranks_.Fail("it has an order that it does not know; run one build on every rank");
    }
  }

 private:
  struct Held {
    std::string ground;  // The serialised description of its terrain.
    std::shared_ptr<const Terrain> terrain;
    std::unique_ptr<Layer> layer;
    LayerSnapshot saved;
    std::shared_ptr<const Terrain> edited = terrain;
  };

  void FollowGround(const Order& order, Held& held) {
    store::v1::TerrainEdits edits;
    edits.ParseFromString(order.message());
    const auto after =
        RestoreEdits(held.terrain, edits, INT64_MAX, [this](const std::string& fault) {
          ranks_.Fail(fault + "; give all ranks the same files");
        });
    EndIfFailed(after.status());
    FollowGroundTogether(ranks_, *held.layer, {std::exchange(held.edited, *after), *after});
  }

  void RecoverFrom(const LayerSnapshot& saved, Layer& layer) {
    const absl::StatusOr<LayerSnapshot> fetched = saved.Fetched();
    EndIfFailed(fetched.status());
    layer.Recover(&*fetched);
  }

  // Rank 0 hears of an error, and reports it.
  void Create(uint32_t id, const Order::Create& create) {
    LayerContext context = context_;
    context.scene = std::make_shared<Scene>(context_.scene->most_things());
    context.resuming = create.resuming();
    const std::string ground = create.world().terrain().SerializeAsString();
    for (const auto& [other, held] : layers_) {
      if (held.ground == ground && held.terrain->hash == create.terrain_hash())
        context.terrain = held.terrain;
    }
    absl::Status prepared = prepare_(create.world(), context);
    if (prepared.ok() && context.terrain->hash != create.terrain_hash())
      prepared =
          Invalid("the terrain or its solids differ from rank 0's; give all ranks the same files");
    absl::StatusOr<std::unique_ptr<Layer>> layer =
        CreateTogether(ranks_, prepared, context, [&](const LayerContext& shared) {
          return CreateLayerPart(create.name(), create.world(), shared);
        });
    if (!layer.ok() && context.device && context.device->is_gpu()) EndIfFailed(GpuHealth());
    if (layer.ok()) layers_[id] = {ground, context.terrain, *std::move(layer)};
  }

  // Ends the job, before rank 0 can store anything from this rank's device.
  void EndIfFailed(const absl::Status& status) {
    if (!status.ok()) ranks_.Fail(std::string(status.message()));
  }

  void Apply(const Order& order, const Held& held) {
    const std::vector<const v1::Command*> commands(order.commands().pointer_begin(),
                                                   order.commands().pointer_end());
    const absl::Status status = ApplyCommands(scene_, {&held.layer, 1}, {}, commands).status();
    if (status.ok()) return;
    ranks_.Fail(absl::StrFormat("it refuses what rank 0 took (%s); give all ranks the same flags",
                                status.message()));
  }

  void Advance(const Order& order, Layer& layer) {
    scene_.influences().Unpack(order.influences());
    // Rank 0 tells the others when its own has passed.
    Deadline never;
    AdvanceTogether(
        ranks_, layer,
        {order.tick(), order.time_s(), 0, 0, scene_, scene_.influences(), Fields(), scene_.loads()},
        never);
  }

  Scene scene_;  // Rank 0 has the things.
  Ranks& ranks_;
  const LayerContext& context_;
  const PrepareContext& prepare_;
  std::map<uint32_t, Held> layers_;
};

}  // namespace

void FollowOrders(Ranks& ranks, double patience_s, const LayerContext& context,
                  const PrepareContext& prepare) {
  Follower follower(ranks, context, prepare);
  while (true) {
    // Rank 0 may have no world, or be baking another layer.
    ranks.set_patience_s(Ranks::kForEver);
    Order order;
    if (!order.ParseFromString(ranks.FromLeader(std::string()))) order.Clear();
    if (order.kind() == Order::KIND_QUIT) return;
    if (!Bakes(order)) ranks.set_patience_s(patience_s);
    follower.Follow(order);
  }
}

}  // namespace leeward
