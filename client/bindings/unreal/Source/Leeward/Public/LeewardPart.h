#pragma once

#include "CoreMinimal.h"
#include "LeewardPart.generated.h"

// In the order of the LW_PART_ values.
UENUM(BlueprintType)
enum class ELeewardPartKind : uint8 { Sphere, Box, Capsule, Cone, Mesh, Foil, Rotor };

// A part of a body, in the body's own axes. Each kind reads its own fields, as LwPart says.
USTRUCT(BlueprintType)
struct LEEWARD_API FLeewardPart {
  GENERATED_BODY()

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  ELeewardPartKind Kind = ELeewardPartKind::Foil;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  FVector Location = FVector::ZeroVector;

  // A capsule, a cone, a foil's span and a rotor's thrust are along the part's z.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  FRotator Rotation = FRotator::ZeroRotator;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  FVector BoxSize = FVector(100);

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  double Radius = 50;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  double Length = 100;

  // A closed mesh in the server's --assets folder, in metres.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  FString MeshFile;

  // Coefficients along the body's x, y and z. Zero: the shape's usual ones.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  FVector Drag = FVector::ZeroVector;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  double AreaM2 = 1;

  // With it, the flow round a foil's tips lowers its lift and adds drag. 0: none does.
  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  double Span = 0;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  double StallDeg = 15;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Leeward")
  double ThrustN = 0;
};
