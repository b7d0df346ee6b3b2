#include "server/ranks/crew.h"

#include <absl/cleanup/cleanup.h>

#include "server/assets/terrain_edits.h"
#include "server/ranks/together.h"

namespace leeward {
namespace {

using peer::v1::Order;

Order OrderOf(Order::Kind kind, uint32_t layer) {
  Order order;
  order.set_kind(kind);
  order.set_layer(layer);
  return order;
}

// What the other ranks last saved. The layer must outlive its use.
class SavedElsewhere final : public FarBlocks {
 public:
  SavedElsewhere(Crew& crew, const Layer& layer, uint32_t id)
      : crew_(crew), layer_(layer), id_(id) {}

  // `use` may wait for a disk, so it is called between rounds.
  absl::Status ForEach(const BlockUse& use) const override {
    Order order = OrderOf(Order::KIND_SEND_SAVED, id_);
    for (bool more = true; more; order.set_round(order.round() + 1)) {
      LayerSnapshot some;
      {
        const auto lock = crew_.Give(order);
        more = SendBlocks(
            crew_.ranks(), {}, RanksOf(layer_), order.round(),
            [&](uint64_t key, std::span<const std::byte> bytes) { some.Add(key, bytes); });
      }
      LW_RETURN_IF_ERROR(some.ForEachNear(use));
    }
    return absl::OkStatus();
  }

  Digest digest() const override {
    const auto lock = crew_.Give(OrderOf(Order::KIND_DIGEST_SAVED, id_));
    return DigestOfSent(crew_.ranks(), {}, RanksOf(layer_));
  }

 private:
  Crew& crew_;
  const Layer& layer_;
  const uint32_t id_;
};

// What goes into the scene reaches the other ranks with each tick.
class SplitEdit final : public LayerEdit {
 public:
  SplitEdit(Crew& crew, uint32_t id, const SceneEdit& scene, std::unique_ptr<LayerEdit> own)
      : crew_(crew), scene_(scene), own_(std::move(own)), order_(OrderOf(Order::KIND_APPLY, id)) {}

  absl::Status Add(const v1::Command& command, std::string& notice) override {
    const size_t before = scene_.changes();
    LW_RETURN_IF_ERROR(own_->Add(command, notice));
    if (scene_.changes() == before) *order_.add_commands() = command;
    return absl::OkStatus();
  }
  void Commit() override {
    if (order_.commands().empty()) return;
    const auto lock = crew_.Give(order_);
    own_->Commit();
  }

 private:
  Crew& crew_;
  const SceneEdit& scene_;
  const std::unique_ptr<LayerEdit> own_;
  Order order_;
};

class SplitLayer final : public Layer {
 public:
  SplitLayer(Crew& crew, uint32_t id, std::unique_ptr<Layer> own)
      : crew_(crew), id_(id), own_(std::move(own)) {}
  ~SplitLayer() override {
    const auto lock = Give(Order::KIND_DESTROY);
    own_.reset();
  }

  void Describe(v1::LayerInfo& info) const override { own_->Describe(info); }
  void Price(const RigidBody& body, Costs& costs) const override { own_->Price(body, costs); }
  void NoteFelt(FeltTicks& felt) const override { own_->NoteFelt(felt); }
  bool is_wind() const override { return own_->is_wind(); }
  void FillWind(std::span<const Vec3d> points_m, double time_s,
                std::span<WindPoint> winds) override {
    own_->FillWind(points_m, time_s, winds);
  }
  double water_cell_m(WaterParts part) const override { return own_->water_cell_m(part); }
  void AddWater(std::span<const Vec3d> points_m, WaterParts parts, double time_s,
                std::span<WaterPoint> waters) override {
    own_->AddWater(points_m, parts, time_s, waters);
  }
  TileSource& tiles() override { return own_->tiles(); }
  bool is_split() const override { return true; }
  bool sound() const override { return own_->sound(); }
  void Report(v1::LayerState& state) const override { own_->Report(state); }
  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    return own_->Sample(request, response);
  }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return std::make_unique<SplitEdit>(crew_, id_, scene, own_->Edit(scene));
  }

  // Ranks bake together, and only the world's thread can give them orders.
  GroundWork FollowGround() override {
    return {.check = own_->FollowGround().check, .swap = [this](const GroundChange& change) {
              Order order = OrderOf(Order::KIND_FOLLOW_GROUND, id_);
              order.set_message(StoreEdits(*change.after).SerializeAsString());
              const auto lock = crew_.Give(order);
              FollowGroundTogether(crew_.ranks(), *own_, change);
            }};
  }

  absl::StatusOr<std::optional<LayerSnapshot>> Refit(const LayerSnapshot& saved,
                                                     const v1::World& was) override {
    const absl::Cleanup forget = [this, quiet = std::exchange(own_->note, note)] {
      own_->note = quiet;
    };
    return own_->Refit(saved, was);
  }
  void StartAt(uint64_t tick, double time_s) override {
    Order order = OrderOf(Order::KIND_START_AT, id_);
    order.set_tick(tick);
    order.set_time_s(time_s);
    const auto lock = crew_.Give(order);
    own_->StartAt(tick, time_s);
  }
  void AddSettings(std::vector<v1::Command>& commands) const override {
    own_->AddSettings(commands);
  }

  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    Order order = OrderOf(Order::KIND_ADVANCE, id_);
    order.set_tick(tick.number);
    order.set_time_s(tick.time_s);
    order.set_influences(tick.influences.Pack());
    const auto lock = crew_.Give(order);
    waited_s_ -= crew_.ranks().waited_s();
    AdvanceTogether(crew_.ranks(), *own_, tick, deadline);
    waited_s_ += crew_.ranks().waited_s();
    return absl::OkStatus();
  }

  void Recover(const LayerSnapshot* last_good) override {
    Order order = OrderOf(Order::KIND_RECOVER, id_);
    order.set_from_saved(last_good != nullptr);
    const auto lock = crew_.Give(order);
    own_->Recover(last_good);
  }

  // The other ranks keep one snapshot each, which the next call overwrites.
  void Save(LayerSnapshot& snapshot) const override {
    const auto lock = Give(Order::KIND_SAVE);
    own_->Save(snapshot);
    snapshot.far = std::make_shared<SavedElsewhere>(crew_, *own_, id_);
  }

  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t tick) override {
    Order order = OrderOf(Order::KIND_RESTORE, id_);
    order.set_tick(tick);
    order.set_message(snapshot.message);
    const auto lock = crew_.Give(order);
    return RestoreTogether(crew_.ranks(), *own_, snapshot, tick);
  }

  LayerStats stats() const override {
    LayerStats stats = own_->stats();
    stats.ranks = crew_.ranks().size();
    stats.phase_seconds["wait_for_ranks"] = waited_s_;
    return stats;
  }

  LayerLedger Audit() override {
    const auto lock = Give(Order::KIND_AUDIT);
    return own_->Audit();
  }

 private:
  std::unique_lock<std::recursive_mutex> Give(Order::Kind kind) const {
    return crew_.Give(OrderOf(kind, id_));
  }

  Crew& crew_;
  const uint32_t id_;
  std::unique_ptr<Layer> own_;
  double waited_s_ = 0;
};

}  // namespace

Crew::~Crew() { const auto lock = Give(OrderOf(Order::KIND_QUIT, 0)); }

std::unique_lock<std::recursive_mutex> Crew::Give(const Order& order) {
  std::unique_lock lock(mutex_);
  ranks_.set_patience_s(Bakes(order) ? Ranks::kForEver : patience_s_);
  ranks_.FromLeader(order.SerializeAsString());
  return lock;
}

absl::StatusOr<std::unique_ptr<Layer>> Crew::Split(const char* name, const v1::World& world,
                                                   const LayerContext& context,
                                                   const MakeLayer& make) {
  const std::lock_guard creating(mutex_);
  const uint32_t id = ++last_layer_;
  Order order = OrderOf(Order::KIND_CREATE, id);
  order.mutable_create()->set_name(name);
  *order.mutable_create()->mutable_world() = world;
  order.mutable_create()->set_terrain_hash(context.terrain->hash);
  order.mutable_create()->set_resuming(context.resuming);
  const auto lock = Give(order);
  // The others would wait for ever for a rank that an exception has taken away.
  const absl::Cleanup check = [this, before = std::uncaught_exceptions()] {
    if (std::uncaught_exceptions() > before) ranks_.Fail("it ran out of memory while it loaded");
  };
  LayerContext own = context;
  own.team.borrow = [this, id](const std::function<void()>& read) {
    const auto lending = Give(OrderOf(Order::KIND_LEND, id));
    read();
  };
  LW_ASSIGN_OR_RETURN(auto layer, CreateTogether(ranks_, absl::OkStatus(), std::move(own), make));
  return std::make_unique<SplitLayer>(*this, id, std::move(layer));
}

}  // namespace leeward
