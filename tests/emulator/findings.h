// How the emulator tells of a program's mistakes, and of its own limits.
#pragma once

#include <string>

namespace leeward::emulator {

inline constexpr int kFindingExitCode = 70;

// Thrown out of work that a card would abandon. The runtime turns it into a lasting error.
enum class Fault { kIllegalAddress, kMisalignedAddress, kTrap };

// Ends the program, or prints the first of each `what` and `where` if asked to go on.
void Report(const std::string& what, const std::string& where, const std::string& detail = "");
// The same, for what a card would notice too. It throws `fault` if asked to behave as one.
void ReportFault(Fault fault, const std::string& what, const std::string& where,
                 const std::string& detail = "");
// Explains an error code that a call is about to return.
void Explain(const std::string& message);
// Ends the program, whatever the settings.
[[noreturn]] void Stop(const std::string& message);
// Stops if there was a finding.
void StopIfAnyFinding();

}  // namespace leeward::emulator
