#include "server/world/workshop.h"

#include "kernels/device/background.h"

namespace leeward {

void Workshop::Start(std::unique_ptr<Preparation> work, Clock::time_point deadline) {
  work_ = std::move(work);
  const auto run = [this,
                    clearing = clearing_.valid() ? clearing_.share() : std::shared_future<void>()] {
    if (clearing.valid()) clearing.wait();
    work_->Run();
  };
  if (deadline == Clock::time_point::max()) return run();
  running_ = RunInBackground(run);
}

Preparation* Workshop::Await(Clock::time_point deadline) {
  if (running_.valid() && running_.wait_until(deadline) != std::future_status::ready)
    return nullptr;
  return work_.get();
}

// What an edit has replaced may be large, and freeing it slow.
void Workshop::Clear() {
  if (running_.valid()) running_.get();
  if (work_ != nullptr && work_->edits())
    clearing_ = RunInBackground([old = std::shared_ptr<Preparation>(std::move(work_))] {});
  work_.reset();
}

}  // namespace leeward
