#include "LeewardSubsystem.h"

#include "Engine/VolumeTexture.h"
#include "Engine/World.h"
#include "GameFramework/PlayerController.h"
#include "LeewardConversions.h"
#include "LeewardRigidBody.h"
#include "LeewardSettings.h"
#include "Materials/MaterialInstanceDynamic.h"
#include "Modules/ModuleManager.h"
#include "RHICommandList.h"
#include "RenderingThread.h"
#include "TextureResource.h"

IMPLEMENT_MODULE(FDefaultModuleImpl, Leeward)
DEFINE_LOG_CATEGORY_STATIC(LogLeeward, Log, All);

namespace {

using leeward::unreal::FromLeeward;
using leeward::unreal::ToLeeward;
using leeward::unreal::ToUtf8;

FLinearColor ToParameter(const LwPoint& P) { return FLinearColor(FVector(P.x, P.y, P.z)); }

}  // namespace

bool ULeewardSubsystem::Connect(const FString& Token) {
  const ULeewardSettings& Settings = *GetDefault<ULeewardSettings>();
  return Link.Open({.address = ToUtf8(Settings.Address),
                    .world = ToUtf8(Settings.WorldName),
                    .token = ToUtf8(Token),
                    .recording = ToUtf8(Settings.Recording),
                    .tls = Settings.bUseTls,
                    .token_without_tls = Settings.bTokenWithoutTls,
                    .ca = ToUtf8(Settings.Authorities),
                    .origin_m = ToLeeward(Settings.OriginM),
                    .budget_kbps = Settings.BudgetKbps});
}

bool ULeewardSubsystem::SetToken(const FString& Token) { return Link.SetToken(ToUtf8(Token)); }

bool ULeewardSubsystem::IsConnected() const { return Link.IsConnected(); }

FVector ULeewardSubsystem::GetWind(FVector Location, bool bGusty, bool bGameplay) {
  return FromLeeward(GetLink().Wind(ToLeeward(Location), bGusty, bGameplay));
}

bool ULeewardSubsystem::GetWater(FVector Location, double& Height, double& Depth, FVector& Normal,
                                 FVector& Velocity) {
  const std::optional<LwWater> Found = GetLink().Water(ToLeeward(Location));
  const LwWater Water = Found.value_or(LwWater{});
  Height = Water.height;
  Depth = Water.depth;
  Normal = FromLeeward(Water.normal);
  Velocity = FromLeeward(Water.velocity);
  return Found.has_value();
}

bool ULeewardSubsystem::SetBody(const FString& Name, const TArray<FLeewardPart>& Parts,
                                FVector Location, FRotator Rotation, FVector Velocity, FVector Spin,
                                double MassKg, bool bTeleport) {
  leeward::unreal::PartList List(FVector::ZeroVector);
  for (const FLeewardPart& Part : Parts) List.Add(Part);
  const std::string Utf8Name = ToUtf8(Name);
  LwBody Body = lw_default_body();
  Body.name = Utf8Name.c_str();
  Body.position = ToLeeward(Location);
  Body.orientation = ToLeeward(Rotation.Quaternion());
  Body.velocity = leeward::unreal::ToVector(Velocity);
  Body.spin = leeward::unreal::ToVector(Spin);
  Body.mass_kg = MassKg;
  Body.teleport = bTeleport;
  return GetLink().SetBody(Body, List.parts());
}

void ULeewardSubsystem::RemoveBody(const FString& Name) { Link.RemoveBody(ToUtf8(Name)); }

bool ULeewardSubsystem::GetBodyLoad(const FString& Name, double StepS, FVector& Force,
                                    FVector& Torque, double& SubmergedM3) {
  const std::optional<LwBodyLoad> Found = GetLink().BodyLoad(ToUtf8(Name), StepS);
  const LwBodyLoad Load = Found.value_or(LwBodyLoad{});
  const leeward::unreal::Push Push = leeward::unreal::PushOf(Load.total);
  Force = FromLeeward(Push.force);
  Torque = FromLeeward(Push.torque);
  SubmergedM3 = Load.submerged_m3;
  return Found.has_value();
}

void ULeewardSubsystem::BindWindTexture(UMaterialInstanceDynamic* Material) {
  if (Material == nullptr) {
    UE_LOG(LogLeeward, Error, TEXT("BindWindTexture got no material; give a dynamic instance"));
    return;
  }
  if (WindTexture == nullptr) {
    const ULeewardSettings& Settings = *GetDefault<ULeewardSettings>();
    WindBox.Emplace(leeward::unreal::WindBoxSettings{Settings.Side, Settings.Layers,
                                                     Settings.SpacingCm, Settings.RateHz});
    const LwTexture& Layout = WindBox->layout();
    WindTexture = UVolumeTexture::CreateTransient(Layout.width, Layout.height, Layout.depth,
                                                  PF_A32B32G32R32F);
    if (WindTexture == nullptr) {
      UE_LOG(LogLeeward, Error, TEXT("Unreal could not make the wind's volume texture"));
      return;
    }
    WindTexture->SRGB = false;
    WindTexture->Filter = TF_Bilinear;
    WindTexture->AddressMode = TA_Clamp;
    WindTexture->UpdateResource();
  }
  Material->SetTextureParameterValue(TEXT("LeewardWind"), WindTexture);
  Materials.AddUnique(Material);
  UploadWind();
}

leeward::unreal::Link& ULeewardSubsystem::GetLink() {
  Link.Rebase(ToLeeward(FVector(GetWorld()->OriginLocation)));
  return Link;
}

void ULeewardSubsystem::OnWorldBeginPlay(UWorld& InWorld) {
  Super::OnWorldBeginPlay(InWorld);
  if (GetDefault<ULeewardSettings>()->bConnectOnBeginPlay) Connect(FString());
}

void ULeewardSubsystem::Deinitialize() {
  Link.Close();
  Super::Deinitialize();
}

void ULeewardSubsystem::Tick(float DeltaTime) {
  Super::Tick(DeltaTime);
  Viewers.Reset();
  for (auto It = GetWorld()->GetPlayerControllerIterator(); It; ++It) {
    const APlayerController* Player = It->Get();
    if (Player == nullptr) continue;
    FVector Location;
    FRotator Rotation;
    Player->GetPlayerViewPoint(Location, Rotation);
    Viewers.Add(ToLeeward(Location));
  }
  GetLink().Follow({Viewers.GetData(), static_cast<size_t>(Viewers.Num())});

  Materials.RemoveAll([](const auto& Material) { return !Material.IsValid(); });
  if (!Materials.IsEmpty() && !Viewers.IsEmpty() && WindBox->Update(Link, Viewers[0], DeltaTime)) {
    UploadWind();
  }
  if (const std::string Problem = Link.TakeProblem(); !Problem.empty()) {
    UE_LOG(LogLeeward, Warning, TEXT("%s"), UTF8_TO_TCHAR(Problem.c_str()));
  }
}

TStatId ULeewardSubsystem::GetStatId() const {
  RETURN_QUICK_DECLARE_CYCLE_STAT(ULeewardSubsystem, STATGROUP_Tickables);
}

bool ULeewardSubsystem::DoesSupportWorldType(const EWorldType::Type WorldType) const {
  return WorldType == EWorldType::Game || WorldType == EWorldType::PIE;
}

void ULeewardSubsystem::UploadWind() {
  FTextureResource* Resource = WindTexture->GetResource();
  if (Resource == nullptr) return;  // A dedicated server draws nothing.
  // The render thread gets a copy, since it may be a frame behind.
  auto Upload = [Resource, Box = *WindBox](FRHICommandListImmediate& Commands) {
    if (!Resource->TextureRHI.IsValid()) return;
    const LwTexture& Layout = Box.layout();
    const FUpdateTextureRegion3D Whole(0, 0, 0, 0, 0, 0, Layout.width, Layout.height, Layout.depth);
    Commands.UpdateTexture3D(Resource->TextureRHI, 0, Whole, Box.RowBytes(), Box.LayerBytes(),
                             reinterpret_cast<const uint8*>(Box.texels().data()));
  };
  ENQUEUE_RENDER_COMMAND(LeewardUploadWind)(MoveTemp(Upload));
  for (const TWeakObjectPtr<UMaterialInstanceDynamic>& Material : Materials) {
    if (!Material.IsValid()) continue;
    Material->SetVectorParameterValue(TEXT("LeewardWindCorner"), ToParameter(WindBox->corner()));
    Material->SetVectorParameterValue(TEXT("LeewardWindSize"), ToParameter(WindBox->Size()));
  }
}
