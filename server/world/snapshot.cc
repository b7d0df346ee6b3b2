#include "server/world/snapshot.h"

#include "kernels/status.h"
#include "server/assets/terrain_edits.h"
#include "server/layers/saving/file_blocks.h"

namespace leeward {
namespace {

constexpr char kLabel[] = "checkpoint";
constexpr uint32_t kFormat = 1;
constexpr uint64_t kHeaderKey = 0;
constexpr int kLayerShift = 60;

uint64_t KeyOf(uint64_t layer, uint64_t block) { return (layer + 1) << kLayerShift | block; }

absl::StatusOr<store::v1::Checkpoint> ReadHeader(RecordReader& file) {
  if (!file.index().contains(kHeaderKey)) return file.Damaged("it has no header");
  std::string bytes(file.index().at(kHeaderKey).size, '\0');
  LW_RETURN_IF_ERROR(file.Read(kHeaderKey, std::as_writable_bytes(std::span(bytes))));
  store::v1::Checkpoint header;
  if (!header.ParseFromString(bytes)) return file.Damaged("its header cannot be parsed");
  if (header.format() != kFormat) {
    return file.Damaged(absl::StrFormat("its format is %d, and this build reads format %d",
                                        header.format(), kFormat));
  }
  return header;
}

absl::Status ReadBlocks(RecordReader& file, int index, LayerSnapshot& layer) {
  uint64_t bytes = 0;
  for (const auto& [key, place] : file.index()) {
    if (key >> kLayerShift != index + 1U) continue;
    layer.blocks.push_back({key - KeyOf(index, 0), place.size});
    bytes += place.size;
  }
  layer.data.resize(bytes);
  std::span rest(layer.data);
  for (const LayerSnapshot::Block& block : layer.blocks) {
    LW_RETURN_IF_ERROR(file.Read(KeyOf(index, block.key), rest.first(block.bytes)));
    rest = rest.subspan(block.bytes);
  }
  return absl::OkStatus();
}

absl::StatusOr<Snapshot> Open(const std::filesystem::path& path, bool read_blocks) {
  LW_ASSIGN_OR_RETURN(RecordReader opened, RecordReader::Open(path, kLabel));
  const auto file = std::make_shared<RecordReader>(std::move(opened));
  Snapshot snapshot;
  LW_ASSIGN_OR_RETURN(snapshot.header, ReadHeader(*file));
  for (int index = 0; index < snapshot.header.layers_size(); ++index) {
    LayerSnapshot& layer = snapshot.layers.emplace_back();
    layer.message.swap(*snapshot.header.mutable_layers(index)->mutable_message());
    if (read_blocks) {
      LW_RETURN_IF_ERROR(ReadBlocks(*file, index, layer));
    } else {
      layer.far = std::make_shared<FileBlocks>(file, KeyOf(index, 0), KeyOf(index + 1, 0) - 1);
    }
  }
  return snapshot;
}

}  // namespace

std::string Snapshot::Hash() const {
  std::string hashes = HashOf(header.scene());
  if (terrain && terrain->edits) hashes += terrain->hash;
  for (const LayerSnapshot& layer : layers) {
    Digest digest = layer.far ? layer.far->digest() : Digest();
    layer
        .ForEachNear(
            [&](uint64_t key, std::span<const std::byte> bytes) { digest.Add(key, bytes); })
        .IgnoreError();
    absl::StrAppendFormat(&hashes, "%s %x %x ",
                          HashOf(layer.hashed.empty() ? layer.message : layer.hashed), digest.high,
                          digest.low);
  }
  return HashOf(hashes);
}

absl::StatusOr<uint64_t> WriteSnapshot(const std::filesystem::path& path, const Snapshot& snapshot,
                                       const store::v1::Checkpoint& extra) {
  store::v1::Checkpoint header = snapshot.header;
  header.MergeFrom(extra);
  header.set_format(kFormat);
  if (snapshot.terrain && snapshot.terrain->edits)
    *header.mutable_edits() = StoreEdits(*snapshot.terrain);
  for (int index = 0; index < header.layers_size(); ++index) {
    header.mutable_layers(index)->set_message(snapshot.layers[index].message);
  }
  const std::string bytes = header.SerializeAsString();
  RecordWriter file(path, kLabel);
  file.Add(kHeaderKey, std::as_bytes(std::span(bytes)));
  for (int index = 0; index < header.layers_size(); ++index) {
    LW_RETURN_IF_ERROR(
        snapshot.layers[index].ForEach([&](uint64_t key, std::span<const std::byte> block) {
          file.Add(KeyOf(index, key), block);
        }));
  }
  LW_RETURN_IF_ERROR(file.Finish());
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

absl::StatusOr<Snapshot> ReadSnapshot(const std::filesystem::path& path) {
  return Open(path, true);
}
absl::StatusOr<Snapshot> OpenSnapshot(const std::filesystem::path& path) {
  return Open(path, false);
}

absl::StatusOr<store::v1::Checkpoint> ReadSnapshotHeader(const std::filesystem::path& path) {
  LW_ASSIGN_OR_RETURN(RecordReader file, RecordReader::Open(path, kLabel));
  return ReadHeader(file);
}

}  // namespace leeward
