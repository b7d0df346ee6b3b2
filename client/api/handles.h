// What lies behind the C API: clients by handle, and errors as codes.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>

#include "client/api/space.h"
#include "client/api/structs.h"
#include "client/cache/sampler.h"
#include "client/net/client.h"
#include "client/water/ocean_textures.h"
#include "kernels/status.h"

namespace leeward {

struct GameClient {
  std::unique_ptr<Client> client;
  Published<Space> space;
  std::mutex space_writer;
  OceanTextures textures;

  Space CurrentSpace() const { return *Published<Space>::Reader(space); }
  // Queues a batch of one. `id` may be null.
  absl::Status Send(v1::Command command, uint64_t* id) const;
};

absl::StatusOr<LwClient> AddClient(std::unique_ptr<GameClient> client);
// Waits for those who have borrowed it. False if the handle is not open.
bool RemoveClient(LwClient handle);

// Keeps a handle's client alive. It never blocks or allocates.
class BorrowedClient {
 public:
  explicit BorrowedClient(LwClient handle);
  BorrowedClient(const BorrowedClient&) = delete;
  BorrowedClient& operator=(const BorrowedClient&) = delete;
  ~BorrowedClient();

  // Null if the handle is not open.
  GameClient* get() const { return client_; }

 private:
  std::atomic<int>* borrowers_ = nullptr;
  GameClient* client_ = nullptr;
};

// Cuts the text at a whole character.
void CopyMessage(absl::string_view text, char (&to)[LW_MESSAGE_SIZE]);
// Keeps the message for lw_last_error, and returns the status.
LwStatus Fail(LwStatus status, absl::string_view message);
LwStatus FailAsClosed();
const char* LastError();

// Runs the body of a C function, which returns an absl::Status.
template <class Call>
LwStatus Guard(const Call& call) noexcept {
  try {
    const absl::Status status = call();
    return status.ok() ? LW_OK : Fail(status.raw_code(), status.message());
  } catch (const std::bad_alloc&) {
    return Fail(LW_RESOURCE_EXHAUSTED, "there is no memory left; free some, and call again");
  } catch (const std::exception& error) {
    return Fail(LW_INTERNAL, error.what());
  }
}

template <class Call>
LwStatus WithClient(LwClient handle, const Call& call) noexcept {
  const BorrowedClient borrowed(handle);
  if (borrowed.get() == nullptr) return FailAsClosed();
  return Guard([&] { return call(*borrowed.get()); });
}

absl::StatusOr<SampleOptions> ReadSampleOptions(const LwSampleOptions* options);

}  // namespace leeward
