#include "kernels/device/background.h"

#include <pthread.h>
#include <sys/resource.h>

#include <utility>

#include <tbb/task_arena.h>

namespace leeward {
namespace {

// It then gets a tenth of a core that a tick wants too.
constexpr int kNicer = 10;

thread_local bool in_background = false;

}  // namespace

std::future<void> RunInBackground(std::function<void()> work) {
  return std::async(std::launch::async, [work = std::move(work)]() mutable {
    pthread_setname_np(pthread_self(), "background");
    // On Linux this is of the calling thread alone.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNicer);
    in_background = true;
    tbb::task_arena arena(tbb::task_arena::automatic, 1, tbb::task_arena::priority::low);
    arena.execute(std::exchange(work, nullptr));
  });
}

bool InBackground() { return in_background; }

}  // namespace leeward
