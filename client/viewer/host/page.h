// The viewer's page, which the build puts into the program.
#pragma once

#include <string_view>

namespace leeward::viewer {

// Empty if there is no such file, and in a build without Node.
std::string_view PageFile(std::string_view name);

}  // namespace leeward::viewer
