#pragma once

#include "CoreMinimal.h"
#include "LeewardPart.h"
#include "LeewardWindBox.h"
#include "Subsystems/WorldSubsystem.h"
#include "LeewardSubsystem.generated.h"

class UMaterialInstanceDynamic;
class UVolumeTexture;

// A game world's wind and water, around its players. Call it on the game thread.
UCLASS()
class LEEWARD_API ULeewardSubsystem : public UTickableWorldSubsystem {
  GENERATED_BODY()

 public:
  // With the project's settings. The token may be empty. False, and logged, if they are bad.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  bool Connect(const FString& Token);

  // Give the next one before the last expires.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  bool SetToken(const FString& Token);

  UFUNCTION(BlueprintPure, Category = "Leeward")
  bool IsConnected() const;

  // In cm/s. bGameplay uses the level that all clients get alike.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  FVector GetWind(FVector Location, bool bGusty = true, bool bGameplay = false);

  // The water over or under a location. False if there is none.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  bool GetWater(FVector Location, double& Height, double& Depth, FVector& Normal,
                FVector& Velocity);

  // Creates or moves a body: call it each tick. Location is its centre of mass, and Spin is in
  // radians a second. With no parts, it keeps its parts and its mass. False, and logged, if it is
  // bad.
  UFUNCTION(BlueprintCallable, Category = "Leeward", meta = (AutoCreateRefTerm = "Parts"))
  bool SetBody(const FString& Name, const TArray<FLeewardPart>& Parts, FVector Location,
               FRotator Rotation, FVector Velocity, FVector Spin, double MassKg = 0,
               bool bTeleport = false);

  UFUNCTION(BlueprintCallable, Category = "Leeward")
  void RemoveBody(const FString& Name);

  // For AddForce and AddTorqueInRadians, over a step of that length. False if there is no such
  // body.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  bool GetBodyLoad(const FString& Name, double StepS, FVector& Force, FVector& Torque,
                   double& SubmergedM3);

  // Keeps its parameters LeewardWind, LeewardWindCorner and LeewardWindSize up to date.
  UFUNCTION(BlueprintCallable, Category = "Leeward")
  void BindWindTexture(UMaterialInstanceDynamic* Material);

  // For the rest of the library. It has the world's present origin.
  leeward::unreal::Link& GetLink();

  void OnWorldBeginPlay(UWorld& InWorld) override;
  void Deinitialize() override;
  void Tick(float DeltaTime) override;
  TStatId GetStatId() const override;

 protected:
  bool DoesSupportWorldType(const EWorldType::Type WorldType) const override;

 private:
  void UploadWind();

  leeward::unreal::Link Link;
  TOptional<leeward::unreal::WindBox> WindBox;
  TArray<LwPoint> Viewers;
  TArray<TWeakObjectPtr<UMaterialInstanceDynamic>> Materials;

  UPROPERTY(Transient)
  TObjectPtr<UVolumeTexture> WindTexture;
};
