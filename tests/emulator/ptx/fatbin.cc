#include "tests/emulator/ptx/fatbin.h"

#include <fatbinary_section.h>
#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>

#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

// NVIDIA does not publish these layouts. They are as CUDA 13.0 writes them.
struct ContainerHeader {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t body_bytes;
};

struct EntryHeader {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t packed_bytes, options_offset, ptx_version, architecture, name_offset, name_bytes;
  uint64_t flags, reserved, unpacked_bytes;
};

constexpr uint32_t kContainerMagic = 0xba55ed50;
constexpr uint16_t kPtxEntry = 1;
constexpr uint64_t kPackedByLz4 = 0x2000, kPackedByZstd = 0x8000;

std::string Unpack(const EntryHeader& entry) {
  const char* const body = reinterpret_cast<const char*>(&entry) + entry.header_bytes;
  if ((entry.flags & (kPackedByLz4 | kPackedByZstd)) == 0) return {body, entry.padded_bytes};
  std::string text(entry.unpacked_bytes, '\0');
  const size_t bytes =
      (entry.flags & kPackedByZstd) != 0
          ? ZSTD_decompress(text.data(), text.size(), body, entry.packed_bytes)
          : LZ4_decompress_safe(body, text.data(), entry.packed_bytes, text.size());
  if (bytes != text.size()) Stop("an object's PTX cannot be unpacked");
  return text;
}

}  // namespace

std::string ExtractPtx(const void* wrapper) {
  const auto* const container = reinterpret_cast<const ContainerHeader*>(
      static_cast<const __fatBinC_Wrapper_t*>(wrapper)->data);
  if (container->magic != kContainerMagic) Stop("an object's device code has an unknown format");
  const char* const first = reinterpret_cast<const char*>(container) + container->header_bytes;
  const EntryHeader* oldest = nullptr;
  for (const char* at = first; at < first + container->body_bytes;) {
    const auto* const entry = reinterpret_cast<const EntryHeader*>(at);
    if (entry->kind == kPtxEntry && (!oldest || entry->architecture < oldest->architecture)) {
      oldest = entry;
    }
    at += entry->header_bytes + entry->padded_bytes;
  }
  if (oldest == nullptr) Stop("an object has no PTX: add 75-virtual to CMAKE_CUDA_ARCHITECTURES");
  std::string text = Unpack(*oldest);
  text.resize(std::strlen(text.c_str()));
  return text;
}

}  // namespace leeward::emulator
