#include "tests/emulator/settings.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

constexpr std::string_view kPrefix = "LEEWARD_EMULATOR_";

std::string Variable(const std::string& name) {
  const char* value = std::getenv((std::string(kPrefix) + name).c_str());
  return value != nullptr ? value : "";
}

[[noreturn]] void Refuse(const std::string& name, const std::string& wanted) {
  Stop(std::string(kPrefix) + name + " is \"" + Variable(name) + "\", but must be " + wanted);
}

// The value's place among the choices. The first is the default.
int Choice(const std::string& name, const std::vector<std::string>& choices) {
  const std::string value = Variable(name);
  if (value.empty()) return 0;
  const auto found = std::ranges::find(choices, value);
  if (found == choices.end()) Refuse(name, "one of " + absl::StrJoin(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

Settings ReadSettings() {
  Settings settings;
  settings.checks = Choice("CHECKS", {"on", "off"}) == 0;
  settings.on_finding =
      static_cast<Settings::OnFinding>(Choice("ON_FINDING", {"exit", "continue", "fault"}));
  settings.lacks = static_cast<Settings::Lacks>(
      Choice("LACKS", {"nothing", "device", "driver", "new-driver", "cufft"}));
  if (const std::string text = Variable("MEMORY_MB"); !text.empty()) {
    uint32_t mebibytes = 0;
    if (!absl::SimpleAtoi(text, &mebibytes)) Refuse("MEMORY_MB", "a whole number");
    settings.memory_bytes = uint64_t{mebibytes} << 20;
  }
  settings.poison_file = Variable("POISON_FILE");
  settings.counts_file = Variable("COUNTS_FILE");
  return settings;
}

}  // namespace

const Settings& GetSettings() {
  static const auto* const settings = new Settings(ReadSettings());
  return *settings;
}

}  // namespace leeward::emulator
