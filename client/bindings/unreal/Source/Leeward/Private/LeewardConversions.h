// These only change types: the library itself works in Unreal's axes and units.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "CoreMinimal.h"
#include "LeewardPart.h"
#include "leeward/leeward.h"

namespace leeward::unreal {

inline LwPoint ToLeeward(const FVector& V) { return {V.X, V.Y, V.Z}; }
inline LwVector ToVector(const FVector& V) {
  const FVector3f Narrow(V);
  return {Narrow.X, Narrow.Y, Narrow.Z};
}
inline LwQuaternion ToLeeward(const FQuat& Q) {
  const FQuat4f Narrow(Q);
  return {Narrow.W, Narrow.X, Narrow.Y, Narrow.Z};
}
inline FVector FromLeeward(const LwVector& V) { return FVector(V.x, V.y, V.z); }
inline std::string ToUtf8(const FString& Text) { return TCHAR_TO_UTF8(*Text); }

// It keeps the names of their meshes alive.
class PartList {
 public:
  // `Origin` is where the body's origin lies in the axes that the parts are given in.
  explicit PartList(const FVector& Origin) : origin_(Origin) {}

  void Add(LwPart Part, const FVector& Location, const FRotator& Rotation, const FVector& Drag) {
    Part.position = ToVector(Location - origin_);
    Part.orientation = ToLeeward(Rotation.Quaternion());
    if (!Drag.IsZero()) Part.drag = ToVector(Drag);
    parts_.push_back(Part);
  }

  void Add(const FLeewardPart& Given) {
    LwPart Part = lw_default_part(LW_PART_SPHERE + static_cast<int32>(Given.Kind));
    Part.box_size = ToVector(Given.BoxSize);
    Part.radius = Given.Radius;
    Part.length = Given.Length;
    if (Part.kind == LW_PART_MESH) Part.mesh = files_.emplace_back(ToUtf8(Given.MeshFile)).c_str();
    Part.area_m2 = Given.AreaM2;
    if (Given.Span != 0) Part.span = Given.Span;
    Part.stall_deg = Given.StallDeg;
    Part.thrust_n = Given.ThrustN;
    Add(Part, Given.Location, Given.Rotation, Given.Drag);
  }

  const std::vector<LwPart>& parts() const { return parts_; }

 private:
  FVector origin_;
  std::vector<LwPart> parts_;
  std::deque<std::string> files_;
};

}  // namespace leeward::unreal
