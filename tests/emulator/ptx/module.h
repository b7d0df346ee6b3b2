// The device code of one object file.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tests/emulator/machine/memory.h"
#include "tests/emulator/machine/program.h"
#include "tests/emulator/ptx/syntax.h"

namespace leeward::emulator {

// It decodes a kernel, or places a variable, when that is first asked for. One thread at a time.
class Module {
 public:
  explicit Module(std::string ptx) : ptx_(std::move(ptx)), syntax_(ParsePtx(ptx_)) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const Syntax& syntax() const { return syntax_; }
  // Both take mangled names.
  const Program& Kernel(std::string_view name);
  const Region& Variable(std::string_view name);

 private:
  std::string ptx_;
  Syntax syntax_;
  std::map<std::string, Program, std::less<>> kernels_;
  std::map<std::string, Region, std::less<>> variables_;
};

}  // namespace leeward::emulator
