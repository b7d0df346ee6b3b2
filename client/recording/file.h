// The file that holds a recorded stream. docs/recording.md gives its format.
#pragma once

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace leeward {

enum class RecordKind : uint32_t {
  kGeometry = 1,  // A GetGeometryResponse.
  kFirstFrame,    // The PlayResponse that began a stream.
  kFrame,         // Any other.
  kStart,         // The frames before it only fill the client's tiles.
  kEnd,
};

// Each record is in the file when Add returns, so a recorder that is killed loses nothing.
class RecordingWriter {
 public:
  static absl::StatusOr<RecordingWriter> Create(const std::string& path, bool overwrite);

  // `time_s` counts from any fixed moment, and never falls.
  absl::Status Add(RecordKind kind, double time_s, std::string_view payload = {});
  uint64_t bytes() const { return bytes_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  absl::Status Write(std::string_view bytes);

  std::string path_;
  std::unique_ptr<std::FILE, Closer> file_;
  uint64_t bytes_ = 0;
};

class RecordingReader {
 public:
  struct Record {
    RecordKind kind = RecordKind::kEnd;
    double time_s = 0;
    uint64_t offset = 0;
  };

  // Checks every record, up to the first that is not whole. It fails if no frame is.
  static absl::StatusOr<RecordingReader> Open(const std::string& path);

  // The first is a kFirstFrame.
  const std::vector<Record>& frames() const { return frames_; }
  double start_s() const { return start_s_; }
  // DATA_LOSS if the file goes wrong after its last frame.
  const absl::Status& damage() const { return damage_; }

  absl::StatusOr<std::string> Read(const Record& record);
  absl::StatusOr<std::string> ReadGeometry();

 private:
  absl::Status ReadHeader();
  absl::Status Index();
  // At the file's position.
  absl::StatusOr<Record> ReadNext(std::string& payload);

  std::string path_;
  std::ifstream file_;
  std::vector<Record> frames_;
  Record geometry_;
  double start_s_ = 0;
  absl::Status damage_;
};

}  // namespace leeward
