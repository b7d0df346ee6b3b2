// Format 1 is frozen. If a change fails these tests, mend the change and not format_1.txt.
#include <sstream>

#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "kernels/codec/flow_codec.h"
#include "kernels/codec/payload.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward {
namespace {

// Calls `use` with the first word of each line, and a stream of the others.
template <class Use>
void ForEachStoredLine(const Use& use, const std::string& name = "format_1.txt") {
  std::istringstream file(testing::ReadFile(testing::SourcePath("tests/kernels/codec/" + name)));
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    SCOPED_TRACE(name + ":" + std::to_string(++number));
    std::istringstream words(line);
    std::string kind;
    words >> kind;
    use(kind, words);
  }
}

template <class Value>
Value Next(std::istream& words) {
  Value value{};
  EXPECT_TRUE(words >> value);
  return value;
}

TEST(StoredBytes, DecodeToTheirValues) {
  FlowDecoder decoder;
  FlowTile tile{};
  int cells = 0;
  ForEachStoredLine([&](const std::string& kind, std::istream& words) {
    if (kind == "payload") {
      ASSERT_OK(decoder.Apply(absl::HexStringToBytes(Next<std::string>(words))));
      decoder.Reconstruct(tile);
    } else if (kind == "floors") {
      for (const float floor_m : tile.floor_m) EXPECT_EQ(floor_m, Next<double>(words) / 32);
    } else if (kind == "cell") {
      ++cells;
      const int cell = Next<int>(words);
      for (const auto& plane : tile.planes) {
        // Processors with and without fused multiplication round differently.
        const auto expected = Next<double>(words);
        EXPECT_NEAR(plane[cell], expected, 2e-5 * (1 + std::abs(expected)));
      }
    }
  });
  EXPECT_EQ(cells, 40);
}

TEST(StoredBytes, HoldTheirWalls) {
  codec::TileConstants constants;
  int cell = 0;
  const auto use = [&](const std::string& kind, std::istream& words) {
    if (kind == "payload") {
      const std::string bytes = absl::HexStringToBytes(Next<std::string>(words));
      const codec::Payload read = codec::ReadPayload(bytes).value();
      constants = read.constants.value_or(constants);
      EXPECT_EQ(codec::WritePayload(&constants, read.terms), bytes);
    }
    for (int bits = 0; kind == "walls" && words >> bits;)
      EXPECT_EQ(constants.walls.at(cell++), bits);
  };
  ForEachStoredLine(use, "walls.txt");
  EXPECT_EQ(cell, kTileCells);
}

// Clients that have shipped must be able to read what a later server writes.
TEST(StoredBytes, AreWhatTheirTermsStillEncodeTo) {
  int payloads = 0;
  ForEachStoredLine([&](const std::string& kind, std::istream& words) {
    if (kind != "payload") return;
    ++payloads;
    const std::string bytes = absl::HexStringToBytes(Next<std::string>(words));
    const absl::StatusOr<codec::Payload> read = codec::ReadPayload(bytes);
    ASSERT_OK(read.status());
    EXPECT_EQ(codec::WritePayload(read->constants ? &*read->constants : nullptr, read->terms),
              bytes);
  });
  EXPECT_EQ(payloads, 10);
}

}  // namespace
}  // namespace leeward
