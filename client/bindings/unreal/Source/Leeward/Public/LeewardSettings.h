#pragma once

#include "CoreMinimal.h"
#include "Engine/DeveloperSettings.h"
#include "LeewardSettings.generated.h"

// The page "Leeward" of the project's settings.
UCLASS(Config = Game, DefaultConfig, meta = (DisplayName = "Leeward"))
class LEEWARD_API ULeewardSettings : public UDeveloperSettings {
  GENERATED_BODY()

 public:
  // Turn this off to call Connect with a token.
  UPROPERTY(Config, EditAnywhere, Category = "Server")
  bool bConnectOnBeginPlay = true;

  UPROPERTY(Config, EditAnywhere, Category = "Server")
  FString Address = TEXT("localhost:50051");

  // May be empty while the server has just one.
  UPROPERTY(Config, EditAnywhere, Category = "Server")
  FString WorldName;

  // The full path of a file from `leeward record`, to play in place of a server.
  UPROPERTY(Config, EditAnywhere, Category = "Server")
  FString Recording;

  UPROPERTY(Config, EditAnywhere, Category = "Server")
  bool bUseTls = false;

  // The authorities to trust, as PEM text. With none, the system's.
  UPROPERTY(Config, EditAnywhere, Category = "Server", meta = (MultiLine = true))
  FString Authorities;

  // With no TLS, lets the token go in clear beyond this machine.
  UPROPERTY(Config, EditAnywhere, Category = "Server")
  bool bTokenWithoutTls = false;

  // Where Unreal's zero lies in the world: metres east, north and up.
  UPROPERTY(Config, EditAnywhere, Category = "Server")
  FVector OriginM = FVector::ZeroVector;

  UPROPERTY(Config, EditAnywhere, Category = "Server", meta = (ClampMin = 1))
  double BudgetKbps = 128;

  // Texels along x and y.
  UPROPERTY(Config, EditAnywhere, Category = "Wind texture", meta = (ClampMin = 1, ClampMax = 256))
  int32 Side = 24;

  // Texels along z.
  UPROPERTY(Config, EditAnywhere, Category = "Wind texture", meta = (ClampMin = 1, ClampMax = 256))
  int32 Layers = 12;

  UPROPERTY(Config, EditAnywhere, Category = "Wind texture", meta = (ClampMin = 1))
  double SpacingCm = 400;

  UPROPERTY(Config, EditAnywhere, Category = "Wind texture", meta = (ClampMin = 1))
  double RateHz = 20;
};
