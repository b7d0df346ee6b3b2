#include "tests/emulator/findings.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

struct Findings {
  std::mutex mutex;
  std::set<std::string> seen;
};

Findings& GetFindings() {
  static auto* const findings = new Findings;
  return *findings;
}

std::string Sentence(const std::string& what, const std::string& where, const std::string& detail) {
  return what + " in " + where + (detail.empty() ? "" : ": " + detail);
}

}  // namespace

void Report(const std::string& what, const std::string& where, const std::string& detail) {
  if (GetSettings().on_finding != Settings::OnFinding::kContinue) {
    Stop(Sentence(what, where, detail));
  }
  Findings& findings = GetFindings();
  const std::lock_guard lock(findings.mutex);
  if (findings.seen.insert(what + where).second) Explain(Sentence(what, where, detail));
}

void ReportFault(Fault fault, const std::string& what, const std::string& where,
                 const std::string& detail) {
  if (GetSettings().on_finding == Settings::OnFinding::kFault) {
    Explain(Sentence(what, where, detail));
    throw Fault{fault};
  }
  Report(what, where, detail);
}

void Explain(const std::string& message) {
  std::fprintf(stderr, "emulator: %s\n", message.c_str());
}

void Stop(const std::string& message) {
  Explain(message);
  std::fflush(nullptr);
  std::_Exit(kFindingExitCode);
}

void StopIfAnyFinding() {
  Findings& findings = GetFindings();
  const std::lock_guard lock(findings.mutex);
  if (!findings.seen.empty()) Stop(std::to_string(findings.seen.size()) + " distinct findings");
}

}  // namespace leeward::emulator
