#include "server/world/command_log.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>

#include "kernels/status.h"

namespace leeward {
namespace {

using store::v1::LoggedTick;

constexpr std::string_view kMagic = "LEEWARD COMMANDS 1\n";

struct EntryHeader {
  uint32_t bytes = 0;
  uint32_t crc32 = 0;
  // Or a damaged length would pass for a torn end.
  uint32_t inverted_bytes = ~bytes;
};

uint32_t CrcOf(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

class Reader {
 public:
  static absl::StatusOr<Reader> Open(const std::filesystem::path& path) {
    std::error_code error;
    Reader reader(path, std::filesystem::file_size(path, error));
    if (error) return absl::NotFoundError(path.string() + ": " + error.message());
    if (reader.Take(kMagic.size()) != kMagic)
      return reader.Damaged("it is no command log of format 1");
    return reader;
  }

  // Nothing at the end.
  absl::StatusOr<std::optional<LoggedTick>> Next() {
    const std::optional<std::string> head = Take(sizeof(EntryHeader));
    if (!head) return std::nullopt;
    EntryHeader header;
    std::memcpy(static_cast<void*>(&header), head->data(), sizeof header);
    if (header.inverted_bytes != ~header.bytes)
      return Damaged(absl::StrFormat("the length before byte %d is damaged", position_));
    const std::optional<std::string> bytes = Take(header.bytes);
    if (!bytes) {
      position_ -= sizeof header;
      return std::nullopt;
    }
    LoggedTick tick;
    if (CrcOf(*bytes) != header.crc32 || !tick.ParseFromString(*bytes)) {
      return Damaged(
          absl::StrFormat("the entry that ends at byte %d fails its checksum", position_));
    }
    return tick;
  }

  double share() const { return static_cast<double>(position_) / size_; }
  bool has_more_bytes() const { return position_ < size_; }
  absl::Status Damaged(const std::string& how) const {
    return absl::DataLossError(absl::StrFormat("cannot replay %s: %s", path_.string(), how));
  }

 private:
  Reader(const std::filesystem::path& path, uint64_t size)
      : path_(path), file_(path, std::ios::binary), size_(size) {}

  std::optional<std::string> Take(uint64_t count) {
    if (count > size_ - position_) return std::nullopt;
    std::string bytes(count, '\0');
    if (!file_.read(bytes.data(), std::ssize(bytes))) return std::nullopt;
    position_ += count;
    return bytes;
  }

  std::filesystem::path path_;
  std::ifstream file_;
  uint64_t size_;
  uint64_t position_ = 0;
};

absl::Status RepeatTick(const LoggedTick& entry, Simulation& simulation, ReplayReport& report) {
  for (const LoggedTick::Batch& batch : entry.batches()) {
    const std::vector<const v1::Command*> commands(batch.commands().pointer_begin(),
                                                   batch.commands().pointer_end());
    const Sender sender{.owner = batch.owner(),
                        .max_lasting = std::numeric_limits<int>::max(),
                        .player = batch.player()};
    LW_RETURN_IF_ERROR(
        ApplyCommands(*simulation.parts().scene, simulation.parts().layers, sender, commands)
            .status());
    report.commands += batch.commands_size();
  }
  report.lagged_ticks += entry.stopped_at().empty() ? 0 : 1;
  return simulation.Repeat(
      entry.tick(), {entry.stopped_at().data(), static_cast<size_t>(entry.stopped_at_size())},
      {entry.choices().data(), static_cast<size_t>(entry.choices_size())});
}

absl::Status CheckSnapshot(const LoggedTick& entry, Simulation& simulation) {
  simulation.TakeSnapshot();
  if (simulation.snapshot().Hash() == entry.state_hash()) return absl::OkStatus();
  return absl::AbortedError(
      absl::StrFormat("the state at tick %d differs from the run's; replay with its build, on its "
                      "kind of processor",
                      entry.tick()));
}

}  // namespace

std::filesystem::path StartOfLog(const std::filesystem::path& log) {
  return std::filesystem::path(log).replace_extension(".start");
}

CommandLogWriter::CommandLogWriter(std::filesystem::path path, int64_t max_bytes)
    : path_(std::move(path)), bytes_left_(max_bytes), file_(path_, std::ios::binary) {
  file_ << kMagic;
}

absl::Status CommandLogWriter::Append(std::span<const LoggedTick> ticks) {
  for (const LoggedTick& tick : ticks) {
    const std::string bytes = tick.SerializeAsString();
    const EntryHeader header{static_cast<uint32_t>(bytes.size()), CrcOf(bytes)};
    bytes_left_ -= static_cast<int64_t>(sizeof header + bytes.size());
    if (bytes_left_ < 0)
      return absl::ResourceExhaustedError(path_.string() + " has reached --max-command-log-mb");
    file_.write(reinterpret_cast<const char*>(&header), sizeof header) << bytes;
  }
  if (file_.flush()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrFormat("cannot write %s: %s", path_.string(), std::strerror(errno)));
}

absl::StatusOr<ReplayReport> Replay(const std::filesystem::path& log, Simulation& simulation,
                                    const Progress& progress) {
  LW_ASSIGN_OR_RETURN(Reader reader, Reader::Open(log));
  ReplayReport report;
  while (true) {
    LW_ASSIGN_OR_RETURN(const std::optional<LoggedTick> entry, reader.Next());
    if (!entry) break;
    if (entry->tick() < simulation.tick()) return reader.Damaged("its ticks are out of order");
    while (simulation.tick() + entry->skipped() + 1 < entry->tick()) {
      if (!progress("replaying", reader.share()))
        return absl::CancelledError("the replay was interrupted");
      LW_RETURN_IF_ERROR(simulation.Step());
    }
    if (!progress("replaying", reader.share()))
      return absl::CancelledError("the replay was interrupted");
    if (entry->tick() > simulation.tick())
      LW_RETURN_IF_ERROR(RepeatTick(*entry, simulation, report));
    if (!entry->state_hash().empty()) {
      LW_RETURN_IF_ERROR(CheckSnapshot(*entry, simulation));
      ++report.checkpoints_matched;
    }
  }
  report.cut_short = reader.has_more_bytes();
  return report;
}

}  // namespace leeward
