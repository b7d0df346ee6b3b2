#include "tests/emulator/ptx/decoder.h"

#include <algorithm>
#include <utility>

#include "tests/emulator/findings.h"
#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

using Exit = BasicBlock::Exit;
using Kind = Statement::Kind;

constexpr int kDeepestCall = 32;
constexpr size_t kWidestAlignment = 16;

size_t RoundUp(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

// Adds a variable to a memory that holds `used` bytes, and gives its offset.
size_t Append(const Declaration& variable, size_t& used) {
  const size_t offset = RoundUp(used, variable.alignment);
  used = offset + variable.bytes;
  return offset;
}

std::vector<std::string_view> SplitAtDots(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = 0; start <= text.size(); start += words.back().size() + 1) {
    words.push_back(text.substr(start, text.find('.', start) - start));
  }
  return words;
}

}  // namespace

Program Decoder::Decode(const Function& kernel) && {
  program_.syntax = &module_.syntax();
  program_.most_threads = kernel.most_threads;
  PlaceSharedVariables(kernel, 0);
  // Dynamic shared memory starts here.
  program_.shared_bytes = RoundUp(program_.shared_bytes, kWidestAlignment);
  Scope& scope = scopes_.emplace_back();
  for (const Declaration& parameter : kernel.parameters) {
    const size_t offset = Append(parameter, program_.parameter_bytes);
    program_.parameters.push_back({offset, parameter.bytes});
    scope.symbols[parameter.name] = StartOf(Space::kParameters) + offset;
  }
  block_ = NewBlock();
  DecodeBody(kernel, NewBlock());
  program_.local_bytes = RoundUp(program_.local_bytes, kWidestAlignment);
  LayOut(values_, program_);
  return std::move(program_);
}

// Those that the function, or any that it calls, declares or names.
void Decoder::PlaceSharedVariables(const Function& function, int depth) {
  if (depth > kDeepestCall) Stop("recursion is not emulated, in " + program_.name);
  const Syntax& syntax = module_.syntax();
  const auto place = [&](const Declaration& variable) {
    if (variable.space == ".shared" && variable.bytes > 0 &&
        !shared_variables_.contains(variable.name)) {
      shared_variables_[variable.name] = Append(variable, program_.shared_bytes);
    }
  };
  for (const Statement& statement : function.body) {
    place(statement.declaration);
    for (const Argument& argument : statement.arguments) {
      if (argument.names.empty()) continue;
      const auto variable = syntax.variables.find(argument.names.front());
      if (variable != syntax.variables.end()) place(variable->second);
      const auto callee = syntax.functions.find(argument.names.front());
      if (callee != syntax.functions.end()) PlaceSharedVariables(callee->second, depth + 1);
    }
  }
}

void Decoder::DecodeBody(const Function& function, int after) {
  OpenScope(function.body, 0);
  for (size_t index = 0; index < function.body.size(); ++index) {
    const Statement& statement = function.body[index];
    statement_ = &statement;
    if (statement.kind == Kind::kOpenScope) {
      OpenScope(function.body, index + 1);
    } else if (statement.kind == Kind::kCloseScope) {
      scopes_.pop_back();
    } else if (statement.kind == Kind::kDeclaration) {
      Declare(statement.declaration, scopes_.back());
    } else if (statement.kind == Kind::kLabel) {
      const int next = LabelNamed(statement.name);
      EndBlock(Exit::kJump, 0, {next}, next);
    } else if (statement.kind == Kind::kInstruction) {
      DecodeInstruction(statement, after);
    }
  }
  scopes_.pop_back();
  EndBlock(Exit::kJump, 0, {after}, after);
}

void Decoder::OpenScope(const std::vector<Statement>& body, size_t first) {
  Scope& scope = scopes_.emplace_back();
  int depth = 0;
  for (size_t index = first; index < body.size() && depth >= 0; ++index) {
    const Statement& statement = body[index];
    depth += (statement.kind == Kind::kOpenScope) - (statement.kind == Kind::kCloseScope);
    if (depth != 0) continue;
    if (statement.kind == Kind::kLabel) scope.labels[statement.name] = NewBlock();
    if (statement.kind == Kind::kTargets) scope.tables[statement.name] = &statement;
  }
}

// A call's parameters are kept in local memory.
void Decoder::Declare(const Declaration& declaration, Scope& scope) {
  if (declaration.family) {
    scope.families[declaration.name] = declaration.type;
  } else if (declaration.space == ".reg") {
    scope.registers[declaration.name] = NewRegister(declaration.type.wide());
  } else if (declaration.space == ".local" || declaration.space == ".param") {
    scope.symbols[declaration.name] =
        StartOf(Space::kLocal) + Append(declaration, program_.local_bytes);
  }
}

void Decoder::DecodeInstruction(const Statement& statement, int after) {
  words_ = SplitAtDots(statement.name);
  if (opcode() == "bra") {
    DecodeBranch();
    return;
  }
  // Lanes whose guard fails branch around the instruction.
  const int skip = statement.guard ? NewBlock() : -1;
  if (statement.guard) {
    const int run = NewBlock();
    EndBlock(Exit::kBranch, Input(statement.guard->names.front(), TypeOf<bool>()),
             statement.guard->negated ? std::vector{run, skip} : std::vector{skip, run}, run);
  }
  if (opcode() == "ret") {
    EndBlock(Exit::kJump, 0, {after}, NewBlock());
  } else if (opcode() == "exit") {
    EndBlock(Exit::kReturn, 0, {}, NewBlock());
  } else if (opcode() == "brx") {
    DecodeBranch();
  } else if (opcode() == "call") {
    DecodeCall();
  } else if (!DecodeAccess(*this) && !DecodeCollective(*this) && !DecodeMove(*this) &&
             !DecodeComparison(*this) && !DecodeFloat(*this) && !DecodeBits(*this) &&
             !DecodeInteger(*this)) {
    Unsupported();
  }
  for (const Widening& widening : std::exchange(widenings_, {})) {
    ForInteger(widening.type, [&]<class T>(T) {
      Emit(Lanewise([](T value) -> int64_t { return +value; }), {widening.to}, {widening.from});
    });
  }
  if (statement.guard) EndBlock(Exit::kJump, 0, {skip}, skip);
}

void Decoder::DecodeBranch() {
  const int next = NewBlock();
  if (opcode() == "brx") {
    std::vector<int> targets;
    for (const Scope& scope : scopes_) {
      const auto table = scope.tables.find(argument(1).names.front());
      if (table == scope.tables.end()) continue;
      targets.clear();
      for (const Argument& label : table->second->arguments) {
        targets.push_back(LabelNamed(label.names.front()));
      }
    }
    EndBlock(Exit::kSwitch, Input(0, Type()), targets, next);
    return;
  }
  const int target = LabelNamed(argument(0).names.front());
  if (const std::optional<Argument>& guard = statement_->guard) {
    EndBlock(Exit::kBranch, Input(guard->names.front(), TypeOf<bool>()),
             guard->negated ? std::vector{target, next} : std::vector{next, target}, next);
  } else {
    EndBlock(Exit::kJump, 0, {target}, next);
  }
}

void Decoder::DecodeCall() {
  const int callee_at = argument(0).parenthesised ? 1 : 0;
  const std::string_view name = argument(callee_at).names.front();
  if (name == "__assertfail") {
    EmitTrap(*this);
    return;
  }
  const auto callee = module_.syntax().functions.find(name);
  if (callee == module_.syntax().functions.end()) {
    Stop("a call of " + std::string(name) + " is not emulated, in " +
         program_.Describe(statement_->source_line));
  }
  Scope scope;
  const auto bind = [&](const std::vector<Declaration>& formal, int index) {
    for (size_t at = 0; at < formal.size(); ++at) {
      const std::optional<uint64_t> address = AddressOfSymbol(argument(index).names.at(at));
      if (!address) Unsupported();
      scope.symbols[formal[at].name] = *address;
    }
  };
  if (callee_at == 1) bind(callee->second.results, 0);
  bind(callee->second.parameters, callee_at + 1);
  scopes_.push_back(std::move(scope));
  DecodeBody(callee->second, NewBlock());
  scopes_.pop_back();
}

bool Decoder::Has(std::string_view modifier) const {
  return std::find(words_.begin() + 1, words_.end(), modifier) != words_.end();
}

Type Decoder::type(int from_last) const {
  for (size_t at = words_.size() - 1; at > 0; --at) {
    const std::optional<Type> type = TypeNamed(words_[at]);
    if (type && from_last-- == 0) return *type;
  }
  Unsupported();
}

const Argument& Decoder::argument(int index) const {
  if (index >= argument_count()) Unsupported();
  return statement_->arguments[index];
}

void Decoder::Unsupported() const {
  std::string text(statement_->name);
  for (const Argument& argument : statement_->arguments) {
    for (const std::string_view name : argument.names) text.append(" ").append(name);
  }
  Stop("the instruction \"" + text + "\" is not emulated, in " +
       program_.Describe(statement_->source_line) + ". Add it to tests/emulator/instructions");
}

std::optional<Operand> Decoder::FindRegister(std::string_view name) {
  const std::string_view family = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    Scope& scope = scopes_[depth];
    if (const auto found = scope.registers.find(name); found != scope.registers.end()) {
      return found->second;
    }
    if (const auto found = scope.families.find(family); found != scope.families.end()) {
      return scope.registers[name] = NewRegister(found->second.wide());
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> Decoder::AddressOfSymbol(std::string_view name) {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    const auto found = scopes_[depth].symbols.find(name);
    if (found != scopes_[depth].symbols.end()) return found->second;
  }
  if (const auto found = shared_variables_.find(name); found != shared_variables_.end()) {
    return found->second;
  }
  const auto variable = module_.syntax().variables.find(name);
  if (variable == module_.syntax().variables.end()) return std::nullopt;
  return variable->second.space == ".shared" ? program_.shared_bytes : module_.Variable(name).begin;
}

Operand Decoder::Resize(Operand value, Type type) {
  if (values_[value].wide == type.wide()) return value;
  const Operand resized = NewRegister(type.wide());
  Emit(type.wide() ? Lanewise([](uint32_t bits) -> uint64_t { return bits; })
                   : Lanewise([](uint64_t bits) -> uint32_t { return bits; }),
       {resized}, {value});
  return resized;
}

Operand Decoder::Input(std::string_view name, Type type) {
  if (const std::optional<Operand> value = FindRegister(name)) return Resize(*value, type);
  if (const std::optional<uint64_t> bits = ParseLiteral(name, type)) {
    return Constant(type.kind == Type::Kind::kPredicate ? ToSlot(*bits != 0) : *bits, type.wide());
  }
  if (const std::optional<uint64_t> address = AddressOfSymbol(name)) {
    return Constant(*address, type.wide());
  }
  return Resize(ReadSpecialRegister(*this, name), type);
}

Operand Decoder::Input(int index, Type type) {
  const Argument& given = argument(index);
  if (const std::optional<uint64_t> address = AddressOfSymbol(given.names.front())) {
    return Constant(*address + given.offset, type.wide());
  }
  const Operand value = Input(given.names.front(), type);
  if (!given.negated) return value;
  const Operand negation = NewRegister();
  Emit(Lanewise([](uint32_t bits) { return ~bits; }), {negation}, {value});
  return negation;
}

Operand Decoder::Output(std::string_view name, Type type) {
  if (name == "_") return NewRegister(type.wide());
  const std::optional<Operand> value = FindRegister(name);
  if (!value || (type.wide() && !values_[*value].wide)) Unsupported();
  if (values_[*value].wide == type.wide()) return *value;
  widenings_.push_back({NewRegister(), *value, type});
  return widenings_.back().from;
}

Operand Decoder::Constant(uint64_t bits, bool wide) {
  const auto [entry, added] = constants_.try_emplace({bits, wide}, values_.size());
  if (added) values_.push_back({wide, bits});
  return entry->second;
}

Operand Decoder::NewRegister(bool wide) {
  values_.push_back({wide});
  return values_.size() - 1;
}

Operand Decoder::carry() {
  if (!carry_) carry_ = NewRegister();
  return *carry_;
}

void Decoder::Emit(Handler handler, const std::vector<Operand>& outputs,
                   const std::vector<Operand>& inputs, int64_t immediate, uint32_t mode) {
  Instruction instruction{.run = handler,
                          .immediate = immediate,
                          .source_line = statement_->source_line,
                          .outputs = static_cast<uint8_t>(outputs.size()),
                          .inputs = static_cast<uint8_t>(inputs.size()),
                          .mode = mode};
  if (handler == nullptr || outputs.size() + inputs.size() > instruction.operands.size()) {
    Unsupported();
  }
  std::ranges::copy(inputs, std::ranges::copy(outputs, instruction.operands.begin()).out);
  program_.blocks[block_].instructions.push_back(instruction);
}

void Decoder::EmitStatement(Handler handler, std::initializer_list<Type> types) {
  if (std::ssize(types) != argument_count()) Unsupported();
  std::vector<Operand> inputs;
  for (int index = 1; index < argument_count(); ++index) {
    inputs.push_back(Input(index, types.begin()[index]));
  }
  Emit(handler, {Output(0, *types.begin())}, inputs);
}

void Decoder::WaitFor(Exit exit, Operand lanes) {
  program_.has_barrier |= exit == Exit::kBarrier;
  const int next = NewBlock();
  EndBlock(exit, lanes, {next}, next);
}

int Decoder::LabelNamed(std::string_view name) const {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    const auto found = scopes_[depth].labels.find(name);
    if (found != scopes_[depth].labels.end()) return found->second;
  }
  Unsupported();
}

int Decoder::NewBlock() {
  program_.blocks.emplace_back();
  return static_cast<int>(program_.blocks.size()) - 1;
}

void Decoder::EndBlock(Exit exit, Operand operand, std::vector<int> targets, int next) {
  BasicBlock& block = program_.blocks[std::exchange(block_, next)];
  block.exit = exit;
  block.operand = operand;
  block.targets = std::move(targets);
  block.source_line = statement_ != nullptr ? statement_->source_line : -1;
  program_.blocks[next].position = ++blocks_ended_;
}

}  // namespace leeward::emulator
