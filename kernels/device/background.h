// Work that no tick waits for. The pool's threads help it only while no tick wants them.
#pragma once

#include <functional>
#include <future>

namespace leeward {

// On a thread of its own. The result's destructor waits for it.
std::future<void> RunInBackground(std::function<void()> work);
// Whether this is such a thread.
bool InBackground();

}  // namespace leeward
