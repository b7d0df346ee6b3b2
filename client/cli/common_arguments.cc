// The options that every command has, and their environment variables.
#include <absl/strings/numbers.h>

#include "client/cli/arguments.h"
#include "client/cli/files.h"
#include "kernels/status.h"

namespace leeward::cli {
namespace {

template <class Value>
struct Setting {
  const char* flag;
  // The server reads LEEWARD_WORLD, LEEWARD_TLS_CERT and their like, with other meanings.
  const char* variable;
  Value* value;
  const char* description;
  const char* form = "";

  std::string Help() const { return absl::StrFormat("%s. Or %s", description, variable); }
};

std::vector<Setting<std::string>> TextsOf(Invocation& to) {
  return {
      {"--server", "LEEWARD_SERVER", &to.common.server,
       "Or several, with commas. Default: localhost:50051", "HOST:PORT"},
      {"--world", "LEEWARD_CLIENT_WORLD", &to.common.world, "Needed among several", "NAME"},
      {"--token", "LEEWARD_TOKEN", &to.common.token, "For a server that has keys", "JWT"},
      {"--tls-ca", "LEEWARD_CLIENT_TLS_CA", &to.tls.ca_path, "Whom to trust", "FILE"},
      {"--tls-cert", "LEEWARD_CLIENT_TLS_CERT", &to.tls.certificate_path, "The client's", "FILE"},
      {"--tls-key", "LEEWARD_CLIENT_TLS_KEY", &to.tls.key_path, "Its private key", "FILE"},
      {"--tls-name", "LEEWARD_CLIENT_TLS_NAME", &to.tls.server_name, "In the server's certificate",
       "NAME"},
  };
}

std::vector<Setting<bool>> SwitchesOf(Invocation& to) {
  return {{"--tls", "LEEWARD_CLIENT_TLS", &to.tls.on, "Use TLS, as any --tls- option does"},
          {"--token-without-tls", "LEEWARD_CLIENT_TOKEN_WITHOUT_TLS", &to.common.token_without_tls,
           "Send the token in clear, even beyond loopback"},
          {"--json", "LEEWARD_CLIENT_JSON", &to.common.json, "Print JSON"}};
}

std::string CheckAddress(const std::string& text) {
  if (!text.empty() && !text.starts_with("http://") && !text.starts_with("https://")) return "";
  return "'" + text + "' must be HOST:PORT, as in localhost:50051";
}

// Null if it is unset or empty.
const char* Variable(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr && *text != '\0' ? text : nullptr;
}

absl::StatusOr<std::string> ReadIfNamed(const std::string& flag, const std::string& path) {
  return path.empty() ? std::string() : ReadFile(flag, path);
}

}  // namespace

void Invocation::AddCommonOptions(CLI::App& command) {
  constexpr char kGroup[] = "Options of every command";
  for (const auto& text : TextsOf(*this)) {
    command.add_option(text.flag, *text.value, text.Help())->type_name(text.form)->group(kGroup);
  }
  command.get_option("--server")->check(CheckAddress);
  for (const auto& each : SwitchesOf(*this)) {
    command.add_flag(each.flag, *each.value, each.Help())->group(kGroup);
  }
}

// CLI11's own variables would override a flag that stands before the command.
void Invocation::ReadEnvironment() {
  for (const auto& setting : TextsOf(*this)) {
    if (const char* text = Variable(setting.variable)) *setting.value = text;
  }
  if (const std::string fault = CheckAddress(common.server); !fault.empty()) {
    throw CLI::ValidationError("LEEWARD_SERVER", fault);
  }
  for (const auto& setting : SwitchesOf(*this)) {
    const char* const text = Variable(setting.variable);
    if (text != nullptr && !absl::SimpleAtob(text, setting.value)) {
      throw CLI::ValidationError(setting.variable, std::string(text) + " must be true or false");
    }
  }
}

absl::Status Invocation::LoadCredentials() {
  LW_RETURN_IF_ERROR(CheckToken(common.token));
  TlsOptions loaded{.server_name = tls.server_name};
  LW_ASSIGN_OR_RETURN(loaded.ca, ReadIfNamed("--tls-ca", tls.ca_path));
  LW_ASSIGN_OR_RETURN(loaded.certificate, ReadIfNamed("--tls-cert", tls.certificate_path));
  LW_ASSIGN_OR_RETURN(loaded.key, ReadIfNamed("--tls-key", tls.key_path));
  LW_RETURN_IF_ERROR(CheckTls(loaded));
  if (tls.on || !loaded.ca.empty() || !loaded.key.empty() || !loaded.server_name.empty()) {
    common.tls = std::move(loaded);
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
