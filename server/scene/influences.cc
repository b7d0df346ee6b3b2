#include "server/scene/influences.h"

#include <cstring>

namespace leeward {
namespace {

template <class Self, class Use>
void ForEachList(Self& all, const Use& use) {
  use(all.colliders);
  use(all.wind_emitters);
  use(all.patches);
  use(all.blasts);
  use(all.water_emitters);
  use(all.water_one_offs);
  use(all.volume_emitters);
}

Vec3d Levelled(const Vec3d& v) { return {v.x, v.y}; }

}  // namespace

void Influences::Clear() {
  ForEachList(*this, [](auto& list) { list.clear(); });
}

std::string Influences::Pack() const {
  std::string bytes(reinterpret_cast<const char*>(&sea_rise_m), sizeof sea_rise_m);
  ForEachList(*this, [&]<class T>(const std::vector<T>& list) {
    static_assert(std::is_trivially_copyable_v<T>);
    const size_t count = list.size();
    bytes.append(reinterpret_cast<const char*>(&count), sizeof count);
    if (count > 0) bytes.append(reinterpret_cast<const char*>(list.data()), count * sizeof(T));
  });
  return bytes;
}

void Influences::Unpack(std::string_view bytes) {
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&sea_rise_m), sizeof sea_rise_m));
  ForEachList(*this, [&]<class T>(std::vector<T>& list) {
    size_t count = 0;
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&count), sizeof count));
    list.resize(count);
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(list.data()), count * sizeof(T)));
  });
}

Emitter Carried(Emitter emitter, const BodyState& body) {
  const Quaternionf turn = Narrowed(body.pose.turn);
  emitter.position_m = body.pose.ToWorld(emitter.position_m);
  emitter.direction = Rotate(turn, emitter.direction);
  emitter.offset_m = Rotate(turn, emitter.offset_m);
  emitter.rotation = turn * emitter.rotation;
  emitter.velocity_mps = Cast<float>(body.VelocityAt(emitter.position_m));
  emitter.spin_radps = Cast<float>(body.spin_radps);
  return emitter;
}

WaterEmitter Carried(WaterEmitter emitter, const BodyState& body) {
  const Vec3d at_m = body.pose.ToWorld(emitter.position_m);
  emitter.position_m = Levelled(at_m);
  emitter.half_length_m = Levelled(Rotate(body.pose.turn, emitter.half_length_m));
  emitter.velocity_mps =
      Levelled(Rotate(body.pose.turn, emitter.velocity_mps) + body.VelocityAt(at_m));
  emitter.velocity_mps =
      emitter.velocity_mps * std::min(1.0, kFastestWaterMps / Length(emitter.velocity_mps));
  return emitter;
}

VolumeEmitter Carried(VolumeEmitter emitter, const BodyState& body) {
  const Quaternionf turn = Narrowed(body.pose.turn);
  emitter.centre = body.pose.ToWorld(emitter.centre);
  emitter.rotation = turn * emitter.rotation;
  if (emitter.kind == VolumeEmitterKind::kDrain) return emitter;
  const Vec3f own_mps = emitter.kind == VolumeEmitterKind::kCollider ? Vec3f{} : emitter.velocity;
  emitter.velocity = Rotate(turn, own_mps) + Cast<float>(body.VelocityAt(emitter.centre));
  emitter.spin = Rotate(turn, emitter.spin) + Cast<float>(body.spin_radps);
  return emitter;
}

Emitter Later(Emitter emitter, double seconds) {
  if (!emitter.fills_cell) emitter.position_m += Cast<double>(emitter.velocity_mps) * seconds;
  return emitter;
}

WaterEmitter Later(WaterEmitter emitter, double seconds) {
  if (emitter.kind == WaterEmitterKind::kHull) emitter.position_m += emitter.velocity_mps * seconds;
  return emitter;
}

}  // namespace leeward
