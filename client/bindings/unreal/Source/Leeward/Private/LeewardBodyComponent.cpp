#include "LeewardBodyComponent.h"

#include "Components/PrimitiveComponent.h"
#include "Engine/World.h"
#include "GameFramework/Actor.h"
#include "LeewardConversions.h"
#include "LeewardSubsystem.h"
#include "PhysicsEngine/BodySetup.h"

namespace leeward::unreal {
namespace {

void AddCollision(const FKAggregateGeom& Shapes, const FVector& Scale, const FVector& Drag,
                  PartList& List) {
  for (const FKBoxElem& Given : Shapes.BoxElems) {
    const FKBoxElem Box = Given.GetFinalScaled(Scale, FTransform::Identity);
    LwPart Part = lw_default_part(LW_PART_BOX);
    Part.box_size = {Box.X, Box.Y, Box.Z};
    List.Add(Part, Box.Center, Box.Rotation, Drag);
  }
  for (const FKSphereElem& Given : Shapes.SphereElems) {
    const FKSphereElem Sphere = Given.GetFinalScaled(Scale, FTransform::Identity);
    List.Add(CapsulePart(Sphere.Radius, 0), Sphere.Center, FRotator::ZeroRotator, Drag);
  }
  for (const FKSphylElem& Given : Shapes.SphylElems) {
    const FKSphylElem Capsule = Given.GetFinalScaled(Scale, FTransform::Identity);
    List.Add(CapsulePart(Capsule.Radius, Capsule.Length), Capsule.Center, Capsule.Rotation, Drag);
  }
}

}  // namespace
}  // namespace leeward::unreal

ULeewardBodyComponent::ULeewardBodyComponent() {
  PrimaryComponentTick.bCanEverTick = true;
  PrimaryComponentTick.TickGroup = TG_PrePhysics;
}

void ULeewardBodyComponent::MarkTeleport() {
  if (Body.IsSet()) Body->MarkTeleport();
}

void ULeewardBodyComponent::BeginPlay() {
  Super::BeginPlay();
  if (BodyName.IsEmpty()) BodyName = FString::Printf(TEXT("unreal%u"), GetUniqueID());
  Body.Emplace(leeward::unreal::ToUtf8(BodyName), WaitS);
}

void ULeewardBodyComponent::EndPlay(const EEndPlayReason::Type Reason) {
  if (auto* Leeward = GetWorld()->GetSubsystem<ULeewardSubsystem>()) Leeward->RemoveBody(BodyName);
  Body.Reset();
  Super::EndPlay(Reason);
}

void ULeewardBodyComponent::TickComponent(float DeltaTime, ELevelTick TickType,
                                          FActorComponentTickFunction* TickFunction) {
  namespace lwu = leeward::unreal;
  Super::TickComponent(DeltaTime, TickType, TickFunction);
  auto* Leeward = GetWorld()->GetSubsystem<ULeewardSubsystem>();
  auto* Root = Cast<UPrimitiveComponent>(GetOwner()->GetRootComponent());
  if (Leeward == nullptr || Root == nullptr || !Body.IsSet()) return;

  // The centre of mass is read in the root's own axes, so that it does not change as the body
  // moves.
  const bool bSimulated = Root->IsSimulatingPhysics();
  const FVector Centre =
      bSimulated ? Root->GetBodyInstance()->GetMassSpaceLocal().GetLocation() : FVector::ZeroVector;
  lwu::PartList List(Centre);
  const UBodySetup* Setup = bUseCollision ? Root->GetBodySetup() : nullptr;
  if (Setup != nullptr) lwu::AddCollision(Setup->AggGeom, Root->GetComponentScale(), Drag, List);
  for (const FLeewardPart& Part : Parts) List.Add(Part);

  LwBody State = lw_default_body();
  State.position = lwu::ToLeeward(Root->GetComponentLocation() + Root->GetComponentQuat() * Centre);
  State.orientation = lwu::ToLeeward(Root->GetComponentQuat());
  State.velocity = lwu::ToVector(GetOwner()->GetVelocity());
  if (bSimulated) {
    State.spin = lwu::ToVector(Root->GetPhysicsAngularVelocityInRadians());
    State.mass_kg = Root->GetMass();
  }
  const double GravityZ = Root->IsGravityEnabled() ? GetWorld()->GetGravityZ() : 0;
  const lwu::Push Push = Body->Step(Leeward->GetLink(), State, List.parts(), DeltaTime, GravityZ);
  if (!bSimulated) return;
  Root->AddForce(lwu::FromLeeward(Push.force));
  Root->AddTorqueInRadians(lwu::FromLeeward(Push.torque));
}
