#include "server/storage/record_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>
#include <random>
#include <vector>

#include "kernels/status.h"
#include "server/storage/digest.h"

namespace leeward {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'L', 'E', 'E', 'W', 'A', 'R', 'D', '\n'};
constexpr uint64_t kFormatVersion = 1;

using Label = std::array<char, 48>;

struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kFormatVersion;
  Label label{};
  uint64_t index_offset = 0;
  uint64_t records = 0;
  uint64_t index_checksum = 0;
};

struct IndexEntry {
  uint64_t key = 0;
  RecordPlace place;
};

Label ToLabel(const std::string& text) {
  Label label{};
  text.copy(label.data(), label.size());
  return label;
}

uint64_t Checksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void Put(std::ofstream& file, std::span<const std::byte> bytes) {
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

absl::Status CannotWrite(const std::filesystem::path& path, const std::string& why) {
  return absl::UnavailableError(absl::StrFormat("cannot write %s: %s", path.string(), why));
}

absl::Status CannotRead(const std::filesystem::path& path, const std::string& why) {
  return absl::UnavailableError(absl::StrFormat("cannot read %s: %s", path.string(), why));
}

// Of a file, or of a folder's list of names.
absl::Status Sync(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = file < 0 || fsync(file) != 0 ? errno : 0;
  if (file >= 0) close(file);
  // Some file systems cannot sync a folder.
  return error == 0 || error == EINVAL ? absl::OkStatus() : CannotWrite(path, std::strerror(error));
}

}  // namespace

std::string HashOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return absl::StrFormat("%016x%016x", hash.high64, hash.low64);
}

void Digest::Add(uint64_t key, std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), key);
  Add({hash.low64, hash.high64});
}

RecordWriter::RecordWriter(std::filesystem::path path, std::string label)
    : path_(std::move(path)), partial_(path_), label_(std::move(label)) {
  partial_ += absl::StrFormat(".%08x.partial", std::random_device()());
  std::error_code error;
  std::filesystem::create_directories(path_.parent_path(), error);
  file_.open(partial_, std::ios::binary);
  if (!file_) status_ = CannotWrite(path_, error ? error.message() : std::strerror(errno));
  file_.seekp(sizeof(Header));
}

RecordWriter::~RecordWriter() {
  std::error_code ignored;
  std::filesystem::remove(partial_, ignored);
}

void RecordWriter::Add(uint64_t key, std::span<const std::byte> bytes) {
  if (!status_.ok()) return;
  index_[key] = {static_cast<uint64_t>(file_.tellp()), bytes.size(), Checksum(bytes)};
  Put(file_, bytes);
  if (!file_) status_ = CannotWrite(path_, std::strerror(errno));
}

absl::Status RecordWriter::Finish() {
  if (!status_.ok()) return status_;
  std::vector<IndexEntry> entries;
  entries.reserve(index_.size());
  for (const auto& [key, place] : index_) entries.push_back({key, place});
  const Header header{.label = ToLabel(label_),
                      .index_offset = static_cast<uint64_t>(file_.tellp()),
                      .records = entries.size(),
                      .index_checksum = Checksum(std::as_bytes(std::span(entries)))};
  Put(file_, std::as_bytes(std::span(entries)));
  file_.seekp(0);
  Put(file_, std::as_bytes(std::span(&header, 1)));
  file_.close();
  if (!file_) return CannotWrite(path_, std::strerror(errno));
  LW_RETURN_IF_ERROR(Sync(partial_));
  std::error_code error;
  std::filesystem::rename(partial_, path_, error);
  return error ? CannotWrite(path_, error.message()) : Sync(path_.parent_path());
}

RecordReader::RecordReader(const std::filesystem::path& path)
    : path_(path), file_(path, std::ios::binary) {}

absl::StatusOr<RecordReader> RecordReader::Open(const std::filesystem::path& path,
                                                const std::string& label) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) {
    return absl::NotFoundError(path.string() + ": " + error.message());
  }
  if (error) return CannotRead(path, error.message());

  RecordReader reader(path);
  if (!reader.file_.is_open()) return CannotRead(path, std::strerror(errno));
  Header header;
  if (!reader.ReadAt(0, std::as_writable_bytes(std::span(&header, 1))) || header.magic != kMagic) {
    return reader.Damaged("it has no Leeward header");
  }
  if (header.version != kFormatVersion) {
    return reader.Damaged(absl::StrFormat("its format is %d, and this build reads format %d",
                                          header.version, kFormatVersion));
  }
  if (header.label != ToLabel(label)) return reader.Damaged("it holds something else");
  if (header.index_offset > size || header.records > size ||
      header.records * sizeof(IndexEntry) != size - header.index_offset) {
    return reader.Damaged("its length is wrong");
  }
  std::vector<IndexEntry> entries(header.records);
  const auto bytes = std::as_writable_bytes(std::span(entries));
  if (!reader.ReadAt(header.index_offset, bytes) || Checksum(bytes) != header.index_checksum) {
    return reader.Damaged("its index fails its checksum");
  }
  uint64_t bytes_left = header.index_offset;
  for (const IndexEntry& entry : entries) {
    if (entry.place.size > bytes_left) return reader.Damaged("its records are longer than it is");
    bytes_left -= entry.place.size;
    reader.index_[entry.key] = entry.place;
  }
  return reader;
}

absl::Status RecordReader::Read(uint64_t key, std::span<std::byte> bytes) {
  const auto found = index_.find(key);
  if (found == index_.end() || found->second.size != bytes.size()) {
    return Damaged(absl::StrFormat("record %x is missing or has the wrong size", key));
  }
  if (!ReadAt(found->second.offset, bytes) || Checksum(bytes) != found->second.checksum) {
    return Damaged(absl::StrFormat("record %x fails its checksum", key));
  }
  return absl::OkStatus();
}

absl::Status RecordReader::Damaged(const std::string& how) const {
  if (file_.bad()) return CannotRead(path_, "the disk gave an error");
  return absl::DataLossError(absl::StrFormat("cannot use %s: %s", path_.string(), how));
}

bool RecordReader::ReadAt(uint64_t offset, std::span<std::byte> bytes) {
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(offset));
  return file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good();
}

}  // namespace leeward
