// Lets a command that runs until Ctrl-C end in good order.
#pragma once

#include <atomic>
#include <csignal>

namespace leeward::cli {

inline std::atomic<bool> interrupted = false;

inline void CatchInterruptions() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
}
inline bool Interrupted() { return interrupted; }

}  // namespace leeward::cli
