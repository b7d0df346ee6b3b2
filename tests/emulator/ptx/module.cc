#include "tests/emulator/ptx/module.h"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include <absl/strings/str_replace.h>

#include "tests/emulator/findings.h"
#include "tests/emulator/ptx/decoder.h"

namespace leeward::emulator {
namespace {

// Such as "RunOnThreads<wind::Merge>".
std::string ReadableName(const std::string& mangled) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (demangled == nullptr) return mangled;
  std::string name = absl::StrReplaceAll(
      demangled.get(), {{"(anonymous namespace)::", ""}, {"leeward::", ""}, {"void ", ""}});
  if (name.starts_with("cub::")) {
    name.erase(name.find_first_of("<("));
    return "cub" + name.substr(name.rfind("::"));
  }
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    depth += (name[at] == '<') - (name[at] == '>');
    if (depth == 0 && name[at] == '(') name.erase(at);
  }
  return name;
}

}  // namespace

const Program& Module::Kernel(std::string_view name) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  const std::string mangled(name);
  const auto function = syntax_.functions.find(name);
  if (function == syntax_.functions.end()) Stop("the PTX has no kernel " + mangled);
  return kernels_[mangled] = Decoder(*this, ReadableName(mangled)).Decode(function->second);
}

const Region& Module::Variable(std::string_view name) {
  if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
  const Declaration& variable = syntax_.variables.at(name);
  const Region region = GetMemory().AddVariable(variable.bytes);
  std::byte* at = region.data;
  for (const std::string_view text : variable.initial_values) {
    const std::optional<uint64_t> bits = ParseLiteral(text, variable.type);
    if (!bits) Stop("a variable that starts as an address is not emulated: " + std::string(name));
    std::memcpy(at, &*bits, variable.type.bits / 8);
    at += variable.type.bits / 8;
  }
  return variables_[std::string(name)] = region;
}

}  // namespace leeward::emulator
