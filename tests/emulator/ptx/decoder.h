// Turns a kernel's statements into a Program. It keeps the names and the flow of control, and
// inlines every call. The files in instructions/ decode the rest, through its public functions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/emulator/machine/program.h"
#include "tests/emulator/ptx/layout.h"
#include "tests/emulator/ptx/module.h"

namespace leeward::emulator {

class Decoder {
 public:
  Decoder(Module& module, std::string name) : module_(module) { program_.name = std::move(name); }
  Program Decode(const Function& kernel) &&;

  // Of the statement in hand, such as ld.global.v2.f32, whose opcode is "ld".
  std::string_view opcode() const { return words_.front(); }
  bool Has(std::string_view modifier) const;
  // The last that it names, or one before that.
  Type type(int from_last = 0) const;
  int argument_count() const { return static_cast<int>(statement_->arguments.size()); }
  const Argument& argument(int index) const;
  [[noreturn]] void Unsupported() const;

  // A register may be wider or narrower than the type. These two convert between them.
  Operand Input(std::string_view name, Type type);
  Operand Output(std::string_view name, Type type);
  Operand Input(int index, Type type);
  Operand Output(int index, Type type) { return Output(argument(index).names.front(), type); }
  Operand Constant(uint64_t bits, bool wide = false);
  Operand NewRegister(bool wide = false);
  Operand carry();
  // That of a variable or a parameter. A shared variable's is its offset.
  std::optional<uint64_t> AddressOfSymbol(std::string_view name);

  void Emit(Handler handler, const std::vector<Operand>& outputs,
            const std::vector<Operand>& inputs, int64_t immediate = 0, uint32_t mode = 0);
  // With the statement's arguments, of these types. The first is the output.
  void EmitStatement(Handler handler, std::initializer_list<Type> types);
  // What is emitted next runs once the other threads have come.
  void WaitFor(BasicBlock::Exit exit, Operand lanes = 0);

 private:
  struct Scope {
    std::map<std::string_view, Operand> registers;
    std::map<std::string_view, Type> families;
    std::map<std::string_view, uint64_t> symbols;
    std::map<std::string_view, int> labels;
    std::map<std::string_view, const Statement*> tables;
  };
  struct Widening {
    Operand from, to;
    Type type;
  };

  // `after` is the block that a return goes to.
  void DecodeBody(const Function& function, int after);
  // Opens the scope that starts at that statement, with all its labels.
  void OpenScope(const std::vector<Statement>& body, size_t first);
  void Declare(const Declaration& declaration, Scope& scope);
  void PlaceSharedVariables(const Function& function, int depth);
  void DecodeInstruction(const Statement& statement, int after);
  void DecodeBranch();
  void DecodeCall();
  std::optional<Operand> FindRegister(std::string_view name);
  Operand Resize(Operand value, Type type);
  int LabelNamed(std::string_view name) const;
  int NewBlock();
  // Ends the block in hand, and goes on with `next`.
  void EndBlock(BasicBlock::Exit exit, Operand operand, std::vector<int> targets, int next);

  Module& module_;
  Program program_;
  std::vector<Value> values_;
  std::map<std::pair<uint64_t, bool>, Operand> constants_;
  std::map<std::string_view, uint64_t> shared_variables_;
  std::vector<Scope> scopes_;
  std::vector<Widening> widenings_;
  std::optional<Operand> carry_;
  const Statement* statement_ = nullptr;
  std::vector<std::string_view> words_;
  int block_ = 0, blocks_ended_ = 0;
};

}  // namespace leeward::emulator
