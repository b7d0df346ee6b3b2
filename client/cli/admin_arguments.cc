// The command lines of `leeward token`, `create`, `update`, `delete`, `checkpoint` and `capacity`.
#include "client/cli/arguments.h"
#include "client/cli/signer.h"

namespace leeward::cli {
namespace {

constexpr double kLongestTtlS = 10 * 365 * 86'400.0;

void AddToken(CLI::App& program, Invocation& invocation) {
  auto key = std::make_shared<KeyOptions>();
  auto claims = std::make_shared<Claims>();
  CLI::App& command = *invocation.AddCommand(
      program, "token", "Sign a token. It needs no server",
      [&, key, claims] { return RunToken(invocation.common, *key, *claims); });
  AddKey(command, *key, "A private key in PEM, or KID.secret")->required();
  command.add_option("--subject", claims->subject, "Who it is for")->required();
  command.add_option("--role", claims->role, "What it allows")
      ->check(CLI::IsMember({"watch", "play", "authority", "admin"}))
      ->required();
  command.add_option("--worlds", claims->worlds, "Where. A name may end in *")
      ->type_name("A,B")
      ->delimiter(',')
      ->required();
  AddNumber(command, "--ttl", claims->ttl_s, 1, kLongestTtlS, "Seconds until it expires");
  command.parse_complete_callback([&] { invocation.needs_server = false; });
}

void AddCreate(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<CreateOptions>();
  CLI::App& command = *invocation.AddCommand(
      program, "create", "Start a world from a file, or a match from a world",
      [&, options] { return RunCreate(invocation.common, *options); });
  command.add_option("file", options->path, "A world file. Its paths are in the server's --assets");
  command.add_option("--from", options->from_world, "The world whose bake a match shares");
  command.add_option("--name", options->name, "Default: the file's");
  command.add_option("--wind-speed", options->speed_mps, "In m/s, 10 m above the ground");
  command.add_option("--wind-from", options->from_deg, "Degrees from north: 270 is from the west");
  command.add_option("--gustiness", options->gustiness, "0 to 1");
  command.add_option("--sway", options->sway, "Slow swings, 0 to 0.5");
  command.add_option("--seed", options->seed, "Of the gusts and the sway");
  command.add_option("--idle-expiry", options->idle_expiry_s, "Delete it after these idle seconds");
  command.add_flag("--no-wait", options->no_wait, "Return while it bakes");
}

}  // namespace

CLI::Option* AddKey(CLI::App& command, KeyOptions& key, const std::string& description) {
  CLI::Option* path = command.add_option("--key", key.path, description)->type_name("FILE");
  command.add_option("--kid", key.kid, "The key's name. Default: the file's")->needs(path);
  return path;
}

void AddAdmin(CLI::App& program, Invocation& invocation) {
  AddToken(program, invocation);
  AddCreate(program, invocation);
  auto path = std::make_shared<std::string>();
  invocation
      .AddCommand(program, "update", "Give a running world a new description, and keep its state",
                  [&, path] { return RunUpdate(invocation.common, *path); })
      ->add_option("file", *path, "A world file. --world takes the place of its name")
      ->required();
  auto name = std::make_shared<std::string>();
  invocation
      .AddCommand(program, "delete", "End a world and remove its checkpoints, or cancel its bake",
                  [&, name] { return RunDelete(invocation.common, *name); })
      ->add_option("name", *name, "The world's")
      ->required();
  invocation
      .AddCommand(program, "checkpoint", "Save a world to the server's disk now",
                  [&] { return RunCheckpoint(invocation.common); })
      ->add_option("name", invocation.common.world, "The same as --world");
  invocation.AddCommand(program, "capacity", "Print the room for more worlds and clients",
                        [&] { return RunCapacity(invocation.common); });
}

}  // namespace leeward::cli
