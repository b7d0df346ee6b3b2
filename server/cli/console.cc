#include "server/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <utility>

#include <absl/strings/str_format.h>
#include <spdlog/spdlog.h>

#include "kernels/text.h"

namespace leeward {
namespace {

constexpr int kBarWidth = 30;
constexpr std::chrono::milliseconds kTerminalPeriod{100};
constexpr std::chrono::milliseconds kLogPeriod{2000};
constexpr char kEraseToEndOfLine[] = "\033[K";

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

void HoldStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

bool StopRequested() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

bool TakeStopSignal(std::chrono::milliseconds patience) {
  const sigset_t signals = StopSignals();
  const timespec time{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
  return sigtimedwait(&signals, nullptr, &time) > 0;
}

ProgressBar::ProgressBar(std::string title)
    : title_(std::move(title)),
      terminal_(isatty(STDERR_FILENO) == 1),
      next_draw_(std::chrono::steady_clock::now() + (terminal_ ? kTerminalPeriod : kLogPeriod)) {}

ProgressBar::~ProgressBar() {
  if (terminal_) std::fputs(kEraseToEndOfLine, stderr);
}

bool ProgressBar::operator()(const std::string& stage, double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now >= next_draw_) {
    next_draw_ = now + (terminal_ ? kTerminalPeriod : kLogPeriod);
    if (terminal_) {
      const int filled = std::clamp(static_cast<int>(fraction * kBarWidth), 0, kBarWidth);
      // The cursor goes back to the start of the line, so that a log line covers the bar.
      PrintErr("%s: [%-*s] %3.0f%% %s\033[K\r", title_, kBarWidth, std::string(filled, '#'),
               100 * fraction, stage);
    } else {
      spdlog::info("world {}: {}, {:.0f}%", title_, stage, 100 * fraction);
    }
  }
  return !StopRequested();
}

}  // namespace leeward
