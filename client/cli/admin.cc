// `leeward token`, `create`, `update`, `delete`, `checkpoint` and `capacity`.
#include <unistd.h>

#include <filesystem>
#include <thread>

#include <google/protobuf/util/json_util.h>

#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "client/cli/signer.h"
#include "input/world_file.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{50};
constexpr int kBarWidth = 30;

// A bar on a terminal, and otherwise a line for each stage.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (terminal_ && !stage_.empty()) std::fputs("\r\033[K", stderr);
  }

  void Show(const v1::Bake& bake) {
    if (terminal_) {
      const double share = bake.fraction() > 0 ? std::min(bake.fraction(), 1.0) : 0;
      PrintErr("\r\033[K[%-*s] %3.0f%%  %s", kBarWidth,
               std::string(static_cast<size_t>(share * kBarWidth), '#'), 100 * share, bake.stage());
    } else if (bake.stage() != stage_) {
      PrintErr("%s: %s\n", bake.world(), bake.stage());
    }
    stage_ = bake.stage();
  }

 private:
  const bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::string stage_;
};

// Its paths stay as they are, since they are the server's.
absl::StatusOr<v1::World> ReadWorld(const std::string& path) {
  const std::filesystem::path file = path;
  LW_ASSIGN_OR_RETURN(const std::string text, ReadFile("the world file", path));
  absl::StatusOr<v1::World> read = ParseWorld(text, path);
  // Protobuf's JSON has its own spelling of keys and enums.
  if (v1::World spelt; !read.ok() && file.extension() == ".json") {
    const auto status = google::protobuf::util::JsonStringToMessage(text, &spelt);
    // Under a syntax error, the parser quotes the text.
    std::string reason(status.message());
    std::ranges::replace(reason, '\n', ' ');
    if (!status.ok())
      return Invalid("%s. Nor is it in protobuf's JSON form: %s", read.status().message(), reason);
    read = std::move(spelt);
  }
  LW_ASSIGN_OR_RETURN(v1::World world, std::move(read));
  if (world.name().empty()) world.set_name(NameAfter(file));
  return world;
}

absl::StatusOr<v1::CreateWorldRequest> ToRequest(const CreateOptions& options) {
  v1::CreateWorldRequest request;
  request.set_from_world(options.from_world);
  request.set_background(true);
  v1::World& world = *request.mutable_world();
  if (!options.path.empty()) {
    LW_ASSIGN_OR_RETURN(world, ReadWorld(options.path));
  } else if (options.from_world.empty() || options.name.empty()) {
    return Invalid("create needs a world file, or --from WORLD and --name for a match");
  }
  if (!options.name.empty()) world.set_name(options.name);
  if (options.idle_expiry_s) world.set_idle_expiry_s(*options.idle_expiry_s);
  if (options.seed) world.set_seed(*options.seed);
  const auto inflow = [&] { return world.mutable_wind()->mutable_inflow(); };
  if (options.speed_mps) inflow()->set_speed_mps(*options.speed_mps);
  if (options.from_deg) inflow()->set_from_deg(*options.from_deg);
  if (options.gustiness) inflow()->set_gustiness(*options.gustiness);
  if (options.sway) inflow()->set_sway(*options.sway);
  return request;
}

absl::Status AwaitBake(const Service& service, const std::string& name) {
  for (Progress progress;; std::this_thread::sleep_for(kPollPeriod)) {
    LW_ASSIGN_OR_RETURN(const auto list, service.ListWorlds());
    if (std::ranges::count(list.worlds(), name, &v1::WorldInfo::name) > 0) return absl::OkStatus();
    const auto bake = std::ranges::find(list.bakes(), name, &v1::Bake::world);
    if (bake == list.bakes().end()) {
      return absl::NotFoundError(absl::StrFormat("world '%s' was deleted as it baked", name));
    }
    if (bake->code() != 0) return {static_cast<absl::StatusCode>(bake->code()), bake->message()};
    progress.Show(*bake);
  }
}

}  // namespace

absl::Status RunToken(const CommonOptions& common, const KeyOptions& key, const Claims& claims) {
  LW_ASSIGN_OR_RETURN(const Signer signer, Signer::Open(key.path, key.kid));
  LW_ASSIGN_OR_RETURN(const SignedToken token, signer.Sign(claims));
  if (common.json) {
    PrintJson({{"token", token.text}, {"kid", signer.kid()}, {"expires_s", token.expires_s}});
  } else {
    PrintOut("%s\n", token.text);
  }
  return absl::OkStatus();
}

absl::Status RunCreate(const CommonOptions& common, const CreateOptions& options) {
  LW_ASSIGN_OR_RETURN(const v1::CreateWorldRequest request, ToRequest(options));
  const std::string& name = request.world().name();
  const Service service(common);
  const auto start = std::chrono::steady_clock::now();
  LW_ASSIGN_OR_RETURN(const auto response, service.Create(request));
  if (!options.no_wait) LW_RETURN_IF_ERROR(AwaitBake(service, name));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (common.json) {
    PrintJson({{"name", name},
               {"running", !options.no_wait},
               {"seconds", took.count()},
               {"warnings", response.warnings()}});
    return absl::OkStatus();
  }
  if (options.no_wait) {
    PrintOut("Baking '%s'; `leeward worlds` shows how far it is.\n", name);
  } else {
    PrintOut("Created '%s' in %.1f s.\n", name, took.count());
  }
  for (const std::string& warning : response.warnings()) PrintOut("Warning: %s\n", warning);
  return absl::OkStatus();
}

absl::Status RunUpdate(const CommonOptions& common, const std::string& path) {
  v1::UpdateWorldRequest request;
  LW_ASSIGN_OR_RETURN(*request.mutable_world(), ReadWorld(path));
  if (!common.world.empty()) request.mutable_world()->set_name(common.world);
  LW_ASSIGN_OR_RETURN(const auto response, Service(common).Update(request));
  if (common.json) {
    PrintJson({{"name", response.info().name()}, {"warnings", response.warnings()}});
    return absl::OkStatus();
  }
  PrintOut("Updated '%s'.\n", response.info().name());
  for (const std::string& warning : response.warnings()) PrintOut("Warning: %s\n", warning);
  return absl::OkStatus();
}

absl::Status RunDelete(const CommonOptions& common, const std::string& name) {
  // To the server, no name means its only world.
  if (name.empty()) return Invalid("the name is empty; name the world to delete");
  LW_RETURN_IF_ERROR(Service(common).Delete(name));
  if (common.json) PrintJson({{"name", name}});
  if (!common.json) PrintOut("Deleted '%s'.\n", name);
  return absl::OkStatus();
}

absl::Status RunCheckpoint(const CommonOptions& common) {
  LW_ASSIGN_OR_RETURN(const auto saved, Service(common).Checkpoint());
  if (common.json) PrintJson({{"tick", saved.tick()}, {"bytes", saved.bytes()}});
  if (!common.json) PrintOut("Saved tick %d, in %.1f MB.\n", saved.tick(), saved.bytes() / 1e6);
  return absl::OkStatus();
}

absl::Status RunCapacity(const CommonOptions& common) {
  LW_ASSIGN_OR_RETURN(const auto left, Service(common).Capacity());
  if (common.json) {
    PrintJson({{"draining", left.draining()},
               {"worlds_left", left.worlds_left()},
               {"clients_left", left.clients_left()},
               {"memory_bytes_left", left.memory_bytes_left()},
               {"gpu_memory_bytes_left", left.gpu_memory_bytes_left()},
               {"cores_left", left.cores_left()}});
    return absl::OkStatus();
  }
  PrintOut("Room for\n  worlds   %d\n  clients  %d\n  memory   %.0f MB\n  cores    %.2f\n",
           left.worlds_left(), left.clients_left(), left.memory_bytes_left() / 1e6,
           left.cores_left());
  if (left.gpu_memory_bytes_left() > 0)
    PrintOut("  GPU      %.0f MB\n", left.gpu_memory_bytes_left() / 1e6);
  if (left.draining()) PrintOut("The server is draining, and refuses new worlds.\n");
  return absl::OkStatus();
}

}  // namespace leeward::cli
