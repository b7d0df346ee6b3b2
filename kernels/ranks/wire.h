// The little that ranks need of MPI. A module of its own implements it, so that a server which is
// not started by mpirun needs no MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace leeward {

// One thread at a time. All ranks must start the same operations in the same order. None blocks,
// and each one's memory must last until it is done.
class Wire {
 public:
  struct Seat {
    int rank = 0, size = 1;
    int rank_on_node = 0, size_on_node = 1;
  };
  template <class Byte>
  struct Parcel {
    int peer = 0;
    std::span<Byte> bytes;
  };
  using Outgoing = Parcel<const std::byte>;
  using Incoming = Parcel<std::byte>;

  class Transfer {
   public:
    virtual ~Transfer() = default;
    // Asking also moves it on.
    virtual bool Done() = 0;
  };

  // Waits for all ranks to leave.
  virtual ~Wire() = default;

  virtual Seat seat() const = 0;
  // Only the peers that it names take part. Empty parcels are not sent.
  virtual std::unique_ptr<Transfer> Swap(std::span<const Outgoing> out,
                                         std::span<const Incoming> in) = 0;
  // These two have a number for each rank.
  virtual std::unique_ptr<Transfer> AllToAll(std::span<const int64_t> out,
                                             std::span<int64_t> in) = 0;
  virtual std::unique_ptr<Transfer> Max(double& value) = 0;
  // From rank 0.
  virtual std::unique_ptr<Transfer> Broadcast(std::span<std::byte> bytes) = 0;
  // A barrier that no other operation can be mistaken for.
  virtual std::unique_ptr<Transfer> Meet() = 0;
  // Ends every rank's process.
  virtual void Abort() = 0;
};

// The module's one function. It returns null if its MPI lets only one thread call it. The number
// changes with the class above.
inline constexpr char kOpenWire[] = "LeewardOpenWire1";

}  // namespace leeward
