#pragma once

#include "Components/ActorComponent.h"
#include "CoreMinimal.h"
#include "LeewardPart.h"
#include "LeewardRigidBody.h"
#include "LeewardBodyComponent.generated.h"

// Declares its actor's root to the world as one body, and applies its load if it simulates physics.
UCLASS(ClassGroup = "Leeward", meta = (BlueprintSpawnableComponent))
class LEEWARD_API ULeewardBodyComponent : public UActorComponent {
  GENERATED_BODY()

 public:
  ULeewardBodyComponent();

  // For what rides on it. Empty: one is made up. It is read when play begins.
  UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Leeward")
  FString BodyName;

  // Takes the boxes, spheres and capsules of the root's simple collision as parts.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  bool bUseCollision = true;

  // Their drag coefficients along x, y and z. Zero: each shape's usual ones.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  FVector Drag = FVector::ZeroVector;

  // Foils, rotors and any others, in the root's axes, without its scale. Change them at any time.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  TArray<FLeewardPart> Parts;

  // The body is held up for at most this long, while its water is yet to arrive.
  UPROPERTY(EditAnywhere, Category = "Leeward", meta = (ClampMin = 0))
  double WaitS = 5;

  // Call it when the game makes the actor jump, so that it sweeps nothing on the way.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  void MarkTeleport();

  // That of the last tick, by medium.
  LwBodyLoad GetLoad() const { return Body.IsSet() ? Body->load() : LwBodyLoad{}; }

  void BeginPlay() override;
  void EndPlay(const EEndPlayReason::Type Reason) override;
  void TickComponent(float DeltaTime, ELevelTick TickType,
                     FActorComponentTickFunction* TickFunction) override;

 private:
  TOptional<leeward::unreal::RigidBody> Body;
};
