// The only file that knows MPI. An error in it ends the job, as MPI's do by default.
#include <mpi.h>

#include <algorithm>
#include <vector>

#include "kernels/ranks/wire.h"

namespace leeward {
namespace {

// MPI counts in ints.
constexpr size_t kLongestMessage = 1 << 30;

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are tested, and never waited for.
class Requests final : public Wire::Transfer {
 public:
  MPI_Request* Add() { return &requests_.emplace_back(); }

  bool Done() override {
    int done = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  }

 private:
  std::vector<MPI_Request> requests_;
};

template <class Byte, class Start>
void InPieces(std::span<Byte> bytes, const Start& start) {
  for (size_t first = 0; first < bytes.size(); first += kLongestMessage)
    start(&bytes[first], static_cast<int>(std::min(bytes.size() - first, kLongestMessage)));
}

template <class Start>
std::unique_ptr<Wire::Transfer> Started(const Start& start) {
  auto requests = std::make_unique<Requests>();
  start(*requests);
  return requests;
}

class MpiWire final : public Wire {
 public:
  MpiWire() {
    MPI_Comm_rank(MPI_COMM_WORLD, &seat_.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &seat_.size);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &seat_.rank_on_node);
    MPI_Comm_size(node, &seat_.size_on_node);
    MPI_Comm_free(&node);
    MPI_Comm_dup(MPI_COMM_WORLD, &meetings_);
  }
  ~MpiWire() override { MPI_Finalize(); }

  Seat seat() const override { return seat_; }

  // Messages between two ranks match in the order of their starts, so they need no tags.
  std::unique_ptr<Transfer> Swap(std::span<const Outgoing> out,
                                 std::span<const Incoming> in) override {
    return Started([&](Requests& requests) {
      for (const Incoming& parcel : in) {
        InPieces(parcel.bytes, [&](std::byte* bytes, int count) {
          MPI_Irecv(bytes, count, MPI_BYTE, parcel.peer, 0, MPI_COMM_WORLD, requests.Add());
        });
      }
      for (const Outgoing& parcel : out) {
        InPieces(parcel.bytes, [&](const std::byte* bytes, int count) {
          MPI_Isend(bytes, count, MPI_BYTE, parcel.peer, 0, MPI_COMM_WORLD, requests.Add());
        });
      }
    });
  }
  std::unique_ptr<Transfer> AllToAll(std::span<const int64_t> out, std::span<int64_t> in) override {
    return Started([&](Requests& requests) {
      MPI_Ialltoall(out.data(), 1, MPI_INT64_T, in.data(), 1, MPI_INT64_T, MPI_COMM_WORLD,
                    requests.Add());
    });
  }
  std::unique_ptr<Transfer> Max(double& value) override {
    return Started([&](Requests& requests) {
      MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, requests.Add());
    });
  }
  std::unique_ptr<Transfer> Broadcast(std::span<std::byte> bytes) override {
    return Started([&](Requests& requests) {
      InPieces(bytes, [&](std::byte* piece, int count) {
        MPI_Ibcast(piece, count, MPI_BYTE, 0, MPI_COMM_WORLD, requests.Add());
      });
    });
  }
  std::unique_ptr<Transfer> Meet() override {
    return Started([&](Requests& requests) { MPI_Ibarrier(meetings_, requests.Add()); });
  }
  void Abort() override { MPI_Abort(MPI_COMM_WORLD, 1); }

 private:
  Seat seat_;
  MPI_Comm meetings_ = MPI_COMM_NULL;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace
}  // namespace leeward

extern "C" [[gnu::visibility("default")]] leeward::Wire* LeewardOpenWire1() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  return provided >= MPI_THREAD_SERIALIZED ? new leeward::MpiWire : nullptr;
}
