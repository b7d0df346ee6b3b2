// `leeward volumes`: a world's liquids and gases, as the server has them or as a stream does.
#include <thread>

#include <absl/strings/str_join.h>

#include "client/cache/frame_check.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "client/net/client.h"
#include "client/volumes/volume_sampler.h"
#include "kernels/status.h"
#include "kernels/text.h"
#include "kernels/volume/mesh.h"

namespace leeward::cli {
namespace {

constexpr double kConnectTimeoutS = 30;

const char* KindOf(const v1::VolumeInfo& info) {
  constexpr const char* kMaterials[] = {"matter", "jelly", "snow", "sand", "mud"};
  if (info.kind() != v1::VOLUME_KIND_MATTER)
    return info.kind() == v1::VOLUME_KIND_GAS ? "gas" : "liquid";
  return kMaterials[v1::Mpm::Material_IsValid(info.material()) ? info.material() : 0];
}

Json Described(const v1::VolumeInfo& info, const v1::VolumeState& state) {
  Json flags = Json::array(), loads = Json::array();
  for (const auto& [set, word] : {std::pair(state.asleep(), "asleep"),
                                  {state.slowed(), "slowed"},
                                  {state.unconverged(), "unconverged"},
                                  {state.crowded(), "crowded"}}) {
    if (set) flags.push_back(word);
  }
  for (const v1::ColliderLoad& load : state.loads())
    loads.push_back({{"owner", load.owner()},
                     {"name", load.name()},
                     {"force_n", load.force_n()},
                     {"torque_nm", load.torque_nm()}});
  return {{"name", info.name()},
          {"kind", KindOf(info)},
          {"origin_m", ToJson(ToVector(info.origin_m()))},
          {"cell_m", info.cell_m()},
          {"cells", {info.cells_x(), info.cells_y(), info.cells_z()}},
          {"flags", flags},
          {"loads", loads}};
}

void Print(const Json& volume, const std::string& more) {
  const auto listed = [](const Json& values, const char* between) {
    return absl::StrJoin(values.get<std::vector<double>>(), between);
  };
  PrintOut("%s: %s, %s cells of %g m from (%s); %s %s\n", volume.value("name", ""),
           volume.value("kind", ""), listed(volume["cells"], " x "), volume.value("cell_m", 0.0),
           listed(volume["origin_m"], ", "), more,
           absl::StrJoin(volume["flags"].get<std::vector<std::string>>(), " "));
  for (const Json& load : volume["loads"])
    PrintOut("  %s bears (%s) N and (%s) N m\n", load.value("name", ""),
             listed(load["force_n"], ", "), listed(load["torque_nm"], ", "));
}

void PrintStreamed(const Client& client, bool json) {
  const std::map<uint32_t, HeldVolume> volumes = VolumeSampler(client.volumes()).volumes();
  Json line = {{"kbit_per_s", client.stats().kbit_per_s}, {"volumes", Json::array()}};
  if (!json) PrintOut("%.0f kbit/s\n", line.value("kbit_per_s", 0.0));
  for (const auto& [id, volume] : volumes) {
    if (volume.versions.empty()) continue;
    const auto& [tick, level, picture] = volume.versions.back();
    Json described = Described(*volume.info, *volume.state);
    const bool gas = picture->kind == VolumeKind::kGas;
    const double value = gas ? kAirK + std::ranges::max(picture->heat_k)
                             : MakeLiquidMesh(picture->box, picture->amount).VolumeM3();
    described.update({{"level", level}, {gas ? "hottest_k" : "surface_m3", value}});
    line["volumes"].push_back(described);
    if (!json)
      Print(described, gas ? absl::StrFormat("level %d, up to %.0f K", level, value)
                           : absl::StrFormat("level %d, %.3g m³", level, value));
  }
  if (json) PrintJson(line);
  std::fflush(stdout);
}

absl::Status Watch(const CommonOptions& common, const VolumesOptions& options,
                   const v1::SampleResponse& listed) {
  LW_ASSIGN_OR_RETURN(const ClientOptions joining, ClientOptionsOf(common));
  LW_ASSIGN_OR_RETURN(const auto client, Client::Open(joining));
  v1::Interest interest;
  interest.set_budget_kbps(options.budget_kbps);
  interest.add_layers()->set_layer("volumes");
  for (const v1::VolumeReport& report : listed.volumes()) {
    if (interest.places_size() < 4)
      *interest.add_places()->mutable_position_m() = report.info().origin_m();
  }
  LW_RETURN_IF_ERROR(client->SetInterest(interest));
  LW_RETURN_IF_ERROR(client->WaitUntilConnected(kConnectTimeoutS));
  for (int second = 1; second <= *options.watch_s && std::ferror(stdout) == 0; ++second) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    if (const ClientStats stats = client->stats(); stats.state != ClientState::kConnected)
      return stats.last_error;
    PrintStreamed(*client, common.json);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunVolumes(const CommonOptions& common, const VolumesOptions& options) {
  v1::SampleRequest request;
  request.set_volumes(true);
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Service(common).Report(request));
  if (options.watch_s) return Watch(common, options, response);
  Json volumes = Json::array();
  for (const v1::VolumeReport& report : response.volumes()) {
    Json volume = Described(report.info(), report.state());
    volume.update({{"particles", report.particles()}, {"steps", report.steps()}});
    volumes.push_back(volume);
    if (!common.json)
      Print(volume, absl::StrFormat("%d particles, %d steps", report.particles(), report.steps()));
  }
  if (common.json) PrintJson({{"tick", response.tick()}, {"volumes", volumes}});
  if (!common.json && volumes.empty()) PrintOut("The world has no volumes.\n");
  return absl::OkStatus();
}

}  // namespace leeward::cli
