// PTX as it is written: a module's variables, and the statements of its functions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace leeward::emulator {

// Such as .u32. Untyped bits count as unsigned.
struct Type {
  enum class Kind { kUnsigned, kSigned, kFloat, kPredicate };
  Kind kind = Kind::kUnsigned;
  int bits = 32;

  bool is_float() const { return kind == Kind::kFloat; }
  bool wide() const { return bits == 64; }
};
// `name` has no dot.
std::optional<Type> TypeNamed(std::string_view name);

// The bits of a literal such as -1, 0x10U or 0f3F800000, as a value of `type`.
std::optional<uint64_t> ParseLiteral(std::string_view text, Type type = {.bits = 64});

// A register or a piece of memory.
struct Declaration {
  std::string_view space;  // Such as ".reg" or ".shared".
  std::string_view name;
  Type type;
  uint64_t alignment = 1;
  uint64_t bytes = 0;   // 0 for an array of no stated size.
  bool family = false;  // As in %r<9>, which declares %r0 to %r8.
  std::vector<std::string_view> initial_values;
};

// `a`, `!a`, `a+4`, `[a+4]`, `a|b`, `{a, b}` or `(a, b)`.
struct Argument {
  std::vector<std::string_view> names;
  int64_t offset = 0;
  bool negated = false;
  bool parenthesised = false;
};

struct Statement {
  enum class Kind { kInstruction, kLabel, kTargets, kDeclaration, kOpenScope, kCloseScope };
  Kind kind = Kind::kInstruction;
  std::string_view name;  // The opcode with its modifiers, or the label.
  std::optional<Argument> guard;
  std::vector<Argument> arguments;
  Declaration declaration;
  int source_line = -1;  // An index of Syntax::source_lines.
};

struct Function {
  bool is_kernel = false;
  std::vector<Declaration> results, parameters;
  uint64_t most_threads = 1024;
  std::vector<Statement> body;
};

struct SourceLine {
  int file = 0, line = 0;
  int inlined_at = -1;
};

// It points into the text that it was parsed from.
struct Syntax {
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Declaration> variables;
  std::map<int, std::string_view> files;
  std::vector<SourceLine> source_lines;

  // Such as "view.h:40 < advect.h:12", innermost first. Empty without -lineinfo.
  std::string DescribeLine(int source_line) const;
};

// Stops the program at what it cannot read.
Syntax ParsePtx(std::string_view text);

}  // namespace leeward::emulator
