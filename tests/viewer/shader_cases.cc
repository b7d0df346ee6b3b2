// Prints the library's textures of a live world, with its own answers at the same places and time,
// for shaders.test.js.
//
//   shader_cases ADDRESS AXES
#include <array>
#include <bit>
#include <cmath>
#include <iostream>
#include <random>
#include <thread>

#include <nlohmann/json.hpp>

#include "leeward/leeward.hpp"

namespace {

using Json = nlohmann::json;

void Check(LwStatus status) {
  if (status != LW_OK) throw std::runtime_error(lw_last_error());
}

Json WindCases(const lw::Client& client, const LwSampleOptions& at, double units_a_metre) {
  LwTexture box = lw_default_texture();
  box.width = 6, box.height = 5, box.depth = 4;
  box.spacing = 7 * units_a_metre;
  std::vector<float> texels(size_t{16} * box.width * box.height * box.depth);
  LwPoint corner;
  Check(client.FillFlowTextures(box, texels, &corner, at));
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  Json cases = Json::array();
  for (uint32_t i = 0; i < box.width * box.height * box.depth; ++i) {
    const uint32_t column = i % box.width, row = i / box.width % box.height,
                   layer = i / box.width / box.height;
    const double x = column + 0.5, y = row + 0.5, z = layer + 0.5;
    const LwPoint point{corner.x + x * box.spacing, corner.y + y * box.spacing,
                        corner.z + z * box.spacing};
    const LwVector d{normal(random), normal(random), normal(random)};
    const float length = std::hypot(d.x, d.y, d.z);
    LwVector toward, mean;
    Check(client.Toward({&point, 1}, {&d, 1}, {&toward, 1}, at));
    Check(client.Velocity({&point, 1}, {&mean, 1}, at));
    cases.push_back({{"place", {x / box.width, y / box.height, z / box.depth}},
                     {"direction", {d.x / length, d.y / length, d.z / length}},
                     {"mean", {mean.x, mean.y, mean.z}},
                     {"toward", {toward.x, toward.y, toward.z}}});
  }
  return {{"size", {box.width, box.height, box.depth}}, {"texels", texels}, {"cases", cases}};
}

Json OceanTextures(const lw::Client& client, const LwSampleOptions& at) {
  LwOcean ocean;
  Check(client.FillOceanTextures(ocean));
  std::vector<float> texels(size_t{12} * ocean.cascades * ocean.resolution * ocean.resolution);
  Check(client.FillOceanTextures(ocean, texels, at));
  // Each vertex has its number as z, and three texels of its shore.
  Json rests = Json::array(), shores = Json::array();
  for (int i = 0; i < 100; ++i) {
    const LwPoint rest{0.4 * (i % 10) - 2, 0.04 * i - 2, 1.0 * i};
    LwShore shore;
    Check(client.Shore({&rest, 1}, {&shore, 1}, at));
    rests.push_back({rest.x, rest.y, rest.z});
    for (const auto& texel : std::bit_cast<std::array<std::array<float, 4>, 3>>(shore))
      shores.push_back(texel);
  }
  return {{"rests", rests},
          {"shores", shores},
          {"resolution", ocean.resolution},
          {"cascades", ocean.cascades},
          {"sizes", ocean.size_m},
          {"offsets", ocean.offset},
          {"texels", texels}};
}

// The surface on a lattice of 5 cm, 8 m wide about the game's zero.
Json Surface(const lw::Client& client, const LwSampleOptions& at) {
  std::vector<LwPoint> points;
  for (int north = -80; north <= 80; ++north) {
    for (int east = -80; east <= 80; ++east) points.push_back({0.05 * east, 0.05 * north, 0});
  }
  std::vector<LwWater> waters(points.size());
  Check(client.Water(points, waters, at));
  Json surface = Json::array();
  for (const LwWater& water : waters)
    surface.push_back({water.height, water.normal.x, water.normal.y});
  return surface;
}

void Run(const char* address, int axes) {
  LwSpace space = lw_default_space(axes);
  space.origin_m = {163, 157, 40};
  LwClientOptions options = lw_client_default_options();
  options.address = address;
  options.space = &space;
  lw::Client client;
  Check(client.Open(options));
  const LwPoint zero{};
  LwInterest interest = lw_default_interest();
  interest.budget_kbps = 1000;
  Check(client.SetInterest({&zero, 1}, interest));
  Check(client.Wait(60));
  // The gameplay level's past does not change between two calls.
  LwSampleOptions at = lw_default_sample_options();
  at.gameplay = true;
  LwSampleInfo info{};
  LwWater water{};
  for (LwVector unused; (info.flags & water.flags & LW_SAMPLE_AGREED) == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    at.time_s = client.Times().gameplay_s - 0.2;
    Check(client.Velocity({&zero, 1}, {&unused, 1}, at, {&info, 1}));
    Check(client.Water({&zero, 1}, {&water, 1}, at));
  }
  Json all = {{"wind", WindCases(client, at, axes == LW_AXES_UNREAL ? 100 : 1)}};
  if (axes == LW_AXES_LEEWARD)
    all.update({{"surface", Surface(client, at)}, {"ocean", OceanTextures(client, at)}});
  std::cout << all << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("give ADDRESS and AXES");
    Run(argv[1], std::stoi(argv[2]));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
