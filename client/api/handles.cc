#include "client/api/handles.h"

#include <chrono>
#include <thread>
#include <utility>

namespace leeward {
namespace {

constexpr uint32_t kMostClients = 1024;

struct Slot {
  std::atomic<bool> taken{false};
  std::atomic<uint32_t> generation{0};  // Odd while it is open.
  std::atomic<int> borrowers{0};
  GameClient* client = nullptr;  // Owned. Raw, so that an exit with open clients destroys none.
};

// The library's only shared state. To refuse a closed handle, something must outlive its client.
constinit Slot slots[kMostClients];
constinit thread_local char last_error[LW_MESSAGE_SIZE] = {};

Slot* SlotOf(LwClient handle) {
  return handle.index < kMostClients && handle.generation % 2 == 1 ? &slots[handle.index] : nullptr;
}

}  // namespace

absl::StatusOr<LwClient> AddClient(std::unique_ptr<GameClient> client) {
  for (uint32_t index = 0; index < kMostClients; ++index) {
    Slot& slot = slots[index];
    if (slot.taken.exchange(true)) continue;
    slot.client = client.release();
    return LwClient{index, ++slot.generation};
  }
  return absl::ResourceExhaustedError(
      absl::StrFormat("%d clients are open, which is the limit; close one", kMostClients));
}

bool RemoveClient(LwClient handle) {
  Slot* const slot = SlotOf(handle);
  uint32_t open = handle.generation;
  if (slot == nullptr || !slot->generation.compare_exchange_strong(open, open + 1)) return false;
  while (slot->borrowers != 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
  delete std::exchange(slot->client, nullptr);
  slot->taken = false;
  return true;
}

BorrowedClient::BorrowedClient(LwClient handle) {
  Slot* const slot = SlotOf(handle);
  // Checking first keeps a stream of calls with a closed handle from holding up its closing.
  if (slot == nullptr || slot->generation != handle.generation) return;
  borrowers_ = &slot->borrowers;
  ++*borrowers_;
  if (slot->generation == handle.generation) client_ = slot->client;
}

BorrowedClient::~BorrowedClient() {
  if (borrowers_ != nullptr) --*borrowers_;
}

void CopyMessage(absl::string_view text, char (&to)[LW_MESSAGE_SIZE]) {
  size_t length = std::min<size_t>(text.size(), LW_MESSAGE_SIZE - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
  *std::copy_n(text.begin(), length, to) = '\0';
}

LwStatus Fail(LwStatus status, absl::string_view message) {
  CopyMessage(message, last_error);
  return status;
}

LwStatus FailAsClosed() {
  return Fail(LW_FAILED_PRECONDITION, "the client is not open; get one from lw_client_open");
}

const char* LastError() { return last_error; }

absl::Status GameClient::Send(v1::Command command, uint64_t* id) const {
  v1::CommandBatch batch;
  *batch.add_commands() = std::move(command);
  LW_ASSIGN_OR_RETURN(const uint64_t given, client->Send(std::move(batch)));
  if (id != nullptr) *id = given;
  return absl::OkStatus();
}

absl::StatusOr<SampleOptions> ReadSampleOptions(const LwSampleOptions* options) {
  if (options == nullptr) return SampleOptions{};
  LW_RETURN_IF_ERROR(CheckSize("options", options));
  SampleOptions read{.gameplay = options->gameplay, .above_ground = options->above_ground};
  if (options->time_s == LW_UNSET) return read;
  // Before the first frame the times are 0, so a game that looks back gives a negative one.
  if (!(std::fabs(options->time_s) <= 1e11)) {
    return Invalid("time_s is %g; give a world time, as lw_client_times does, or LW_UNSET",
                   options->time_s);
  }
  read.time_s = options->time_s;
  return read;
}

}  // namespace leeward
