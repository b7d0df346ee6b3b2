#include "client/recording/file.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>

#include "kernels/status.h"

namespace leeward {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "LEEWREC\n";
constexpr uint32_t kVersion = 1;
constexpr uint32_t kLargestPayloadBytes = 64 << 20;
constexpr double kLatestS = 1e9;

struct Head {
  uint32_t crc32 = 0;  // Of the rest of the head, and the payload.
  uint32_t kind = 0;
  uint64_t bytes = 0;
  double time_s = 0;
};
static_assert(sizeof(Head) == 24);

template <class T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

uint32_t CrcOf(const Head& head, std::string_view payload) {
  uLong crc = 0;
  for (const std::string_view part : {BytesOf(head).substr(sizeof head.crc32), payload}) {
    if (!part.empty()) crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  return crc;
}

}  // namespace

absl::StatusOr<RecordingWriter> RecordingWriter::Create(const std::string& path, bool overwrite) {
  RecordingWriter writer;
  writer.path_ = path;
  writer.file_.reset(std::fopen(path.c_str(), overwrite ? "wb" : "wbx"));
  if (writer.file_ == nullptr) {
    if (errno == EEXIST) return Invalid("%s exists; name another file, or overwrite it", path);
    return Invalid("%s cannot be written: %s", path, std::strerror(errno));
  }
  LW_RETURN_IF_ERROR(writer.Write(std::string(kMagic).append(BytesOf(kVersion))));
  return writer;
}

absl::Status RecordingWriter::Add(RecordKind kind, double time_s, std::string_view payload) {
  Head head{0, static_cast<uint32_t>(kind), payload.size(), time_s};
  head.crc32 = CrcOf(head, payload);
  return Write(std::string(BytesOf(head)).append(payload));
}

absl::Status RecordingWriter::Write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0) {
    return absl::DataLossError(absl::StrFormat("%s cannot be written past byte %d: %s", path_,
                                               bytes_, std::strerror(errno)));
  }
  bytes_ += bytes.size();
  return absl::OkStatus();
}

absl::StatusOr<RecordingReader> RecordingReader::Open(const std::string& path) {
  RecordingReader reader;
  reader.path_ = path;
  LW_RETURN_IF_ERROR(reader.ReadHeader());
  const absl::Status damage = reader.Index();
  if (reader.frames_.empty()) {
    return absl::DataLossError(absl::StrFormat("%s holds no whole frame%s%s; record it again", path,
                                               damage.ok() ? "" : ": it ", damage.message()));
  }
  const double last_s = reader.frames_.back().time_s;
  reader.start_s_ = std::clamp(reader.start_s_, reader.frames_[0].time_s, last_s);
  if (!damage.ok()) {
    reader.damage_ = absl::DataLossError(
        absl::StrFormat("the recording %s; it plays to its last whole frame, at %.1f s",
                        damage.message(), last_s - reader.start_s_));
  }
  return reader;
}

absl::Status RecordingReader::ReadHeader() {
  const std::filesystem::path path(std::u8string(path_.begin(), path_.end()));
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return absl::NotFoundError(absl::StrFormat("the recording %s is not a file%s%s; check its path",
                                               path_, error ? ": " : "",
                                               error ? error.message() : ""));
  }
  file_.open(path, std::ios::binary);
  if (!file_) return Invalid("the recording %s cannot be read: %s", path_, std::strerror(errno));
  std::string magic(kMagic.size(), '\0');
  uint32_t version = 0;
  file_.read(magic.data(), std::ssize(magic)).read(reinterpret_cast<char*>(&version), 4);
  if (!file_ || magic != kMagic)
    return Invalid("%s is not a recording; make one with `leeward record`", path_);
  if (version != kVersion) {
    return Invalid("%s has format %d, and this library reads %d; use a newer one", path_, version,
                   kVersion);
  }
  return absl::OkStatus();
}

absl::Status RecordingReader::Index() {
  std::string payload;
  for (double latest_s = 0;;) {
    LW_ASSIGN_OR_RETURN(const Record record, ReadNext(payload));
    if (!(record.time_s >= latest_s && record.time_s <= kLatestS) ||
        (record.kind == RecordKind::kFrame && frames_.empty())) {
      return absl::DataLossError(absl::StrFormat("is out of order at byte %d", record.offset));
    }
    latest_s = record.time_s;
    // A later version may add kinds that this one can do without.
    if (record.kind == RecordKind::kEnd) return absl::OkStatus();
    if (record.kind == RecordKind::kGeometry) geometry_ = record;
    if (record.kind == RecordKind::kStart) start_s_ = record.time_s;
    if (record.kind == RecordKind::kFirstFrame || record.kind == RecordKind::kFrame)
      frames_.push_back(record);
  }
}

absl::StatusOr<RecordingReader::Record> RecordingReader::ReadNext(std::string& payload) {
  const auto offset = static_cast<uint64_t>(file_.tellg());
  const auto fault = [&](const char* what) {
    return absl::DataLossError(absl::StrFormat("is %s at byte %d", what, offset));
  };
  Head head;
  if (!file_.read(reinterpret_cast<char*>(&head), sizeof head)) return fault("cut short");
  if (head.bytes > kLargestPayloadBytes) return fault("damaged");
  payload.resize(head.bytes);
  if (!file_.read(payload.data(), std::ssize(payload))) return fault("cut short");
  if (head.crc32 != CrcOf(head, payload)) return fault("damaged");
  return Record{static_cast<RecordKind>(head.kind), head.time_s, offset};
}

absl::StatusOr<std::string> RecordingReader::Read(const Record& record) {
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(record.offset));
  std::string payload;
  const absl::StatusOr<Record> found = ReadNext(payload);
  if (found.ok() && found->time_s == record.time_s) return payload;
  return absl::DataLossError("the file has changed since it was opened");
}

absl::StatusOr<std::string> RecordingReader::ReadGeometry() {
  if (geometry_.kind == RecordKind::kGeometry) return Read(geometry_);
  return absl::NotFoundError(absl::StrFormat("the recording %s holds no terrain", path_));
}

}  // namespace leeward
