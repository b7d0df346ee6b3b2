#include "tests/emulator/ptx/syntax.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>

#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

struct Token {
  std::string_view text;
  int line;
};

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%';
}

// An opcode keeps its modifiers, but directives that are written with no space come apart.
size_t TokenLength(std::string_view rest) {
  if (rest[0] == '"') return rest.find('"', 1) + 1;
  if (!IsWordCharacter(rest[0]) && rest[0] != '.' && rest[0] != '-') return 1;
  size_t length = 1;
  while (length < rest.size()) {
    if (rest.substr(length, 2) == "::") {
      length += 2;
    } else if (IsWordCharacter(rest[length]) || (rest[length] == '.' && rest[0] != '.')) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

std::vector<Token> Tokenise(std::string_view text) {
  std::vector<Token> tokens;
  for (int line = 1; !text.empty();) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      length = text.find("*/") + 2;
    } else if (text[0] == '\n') {
      ++line;
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      length = TokenLength(text);
      tokens.push_back({text.substr(0, length), line});
    }
    text.remove_prefix(length);
  }
  return tokens;
}

bool IsSpace(std::string_view word) {
  return word == ".reg" || word == ".param" || word == ".local" || word == ".shared" ||
         word == ".global" || word == ".const";
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(Tokenise(text)) {}

  Syntax Parse() && {
    while (at_ < tokens_.size()) {
      if (Peek() == ".entry" || Peek() == ".func") {
        ParseFunction();
      } else if (IsSpace(Peek())) {
        const Declaration variable = ParseDeclaration();
        syntax_.variables[variable.name] = variable;
        Expect(";");
      } else if (Accept(".file")) {
        const int number = Number();
        const std::string_view quoted = Next();
        syntax_.files[number] = quoted.substr(1, quoted.size() - 2);
      } else if (Accept(".section")) {
        SkipPast("}");
      } else {
        Next();  // The version, the target, or a linkage.
      }
    }
    return std::move(syntax_);
  }

 private:
  std::string_view Peek() const { return at_ < tokens_.size() ? tokens_[at_].text : ""; }
  std::string_view Next() {
    if (at_ == tokens_.size()) Stop("the PTX ends too soon");
    return tokens_[at_++].text;
  }
  bool Accept(std::string_view text) {
    if (Peek() != text) return false;
    ++at_;
    return true;
  }
  [[noreturn]] void Fail(std::string_view wanted) const {
    Stop("line " + std::to_string(tokens_[at_ - 1].line) + " of the PTX has \"" +
         std::string(tokens_[at_ - 1].text) + "\" in place of " + std::string(wanted));
  }
  void Expect(std::string_view text) {
    if (Next() != text) Fail(text);
  }
  void SkipPast(std::string_view text) {
    while (Next() != text) {
    }
  }
  int64_t Number() {
    const std::optional<uint64_t> value = ParseLiteral(Next());
    if (!value) Fail("a number");
    return static_cast<int64_t>(*value);
  }

  Declaration ParseDeclaration() {
    Declaration result{.space = Next()};
    uint64_t elements = 1;
    for (bool of_pointee = false; Peek().starts_with('.');) {
      const std::string_view word = Next().substr(1);
      of_pointee |= word == "ptr";
      if (word == "align") {
        const int64_t alignment = Number();
        if (!of_pointee) result.alignment = alignment;
      } else if (word == "v2" || word == "v4") {
        elements = word[1] - '0';
      } else if (const std::optional<Type> type = TypeNamed(word)) {
        result.type = *type;
      }
    }
    result.bytes = elements * result.type.bits / 8;
    result.alignment = std::max(result.alignment, result.bytes);
    ParseDeclaredName(result);
    return result;
  }

  void ParseDeclaredName(Declaration& result) {
    result.name = Next();
    result.family = Accept("<");
    if (result.family) SkipPast(">");
    while (Accept("[")) {
      result.bytes *= Peek() == "]" ? 0 : Number();
      Expect("]");
    }
    if (!Accept("=")) return;
    while (Peek() != ";") {
      const std::string_view word = Next();
      if (word != "{" && word != "}" && word != ",") result.initial_values.push_back(word);
    }
  }

  std::vector<Declaration> ParseParameters() {
    std::vector<Declaration> parameters;
    if (!Accept("(")) return parameters;
    while (!Accept(")")) {
      parameters.push_back(ParseDeclaration());
      Accept(",");
    }
    return parameters;
  }

  void ParseFunction() {
    Function function{.is_kernel = Next() == ".entry"};
    function.results = ParseParameters();
    const std::string_view name = Next();
    function.parameters = ParseParameters();
    while (!Accept("{")) {
      const std::string_view word = Next();
      if (word == ";") return;
      if (word == ".pragma") SkipPast(";");
      if (word == ".maxntid" || word == ".reqntid") {
        function.most_threads = Number();
        while (Accept(",")) function.most_threads *= Number();
      }
    }
    source_line_ = -1;
    ParseScope(function.body);
    syntax_.functions[name] = std::move(function);
  }

  // Up to its closing brace.
  void ParseScope(std::vector<Statement>& body) {
    while (!Accept("}")) {
      if (Accept("{")) {
        body.push_back({.kind = Statement::Kind::kOpenScope});
        ParseScope(body);
        body.push_back({.kind = Statement::Kind::kCloseScope});
      } else if (Accept(".loc")) {
        ParseSourceLine();
      } else if (Accept(".pragma")) {
        SkipPast(";");
      } else if (IsSpace(Peek())) {
        body.push_back({.kind = Statement::Kind::kDeclaration, .declaration = ParseDeclaration()});
        while (Accept(",")) {
          body.push_back(body.back());
          ParseDeclaredName(body.back().declaration);
        }
        Expect(";");
      } else if (!Accept(";")) {
        body.push_back(ParseStatement());
      }
    }
  }

  // A line that was inlined names its caller's place, which an earlier .loc has given.
  void ParseSourceLine() {
    const auto place = [this] { return std::array{Number(), Number(), Number()}; };
    const std::array own = place();
    SourceLine line{static_cast<int>(own[0]), static_cast<int>(own[1])};
    if (Accept(",")) {
      SkipPast("inlined_at");
      const auto caller = latest_at_.find(place());
      if (caller != latest_at_.end()) line.inlined_at = caller->second;
    }
    latest_at_[own] = source_line_ = static_cast<int>(syntax_.source_lines.size());
    syntax_.source_lines.push_back(line);
  }

  Statement ParseStatement() {
    Statement statement{.source_line = source_line_};
    if (Accept("@")) statement.guard = ParseArgument();
    statement.name = Next();
    if (Accept(":")) {
      statement.kind = Statement::Kind::kLabel;
      if (Accept(".callprototype")) SkipPast(";");
      if (!Accept(".branchtargets")) return statement;
      statement.kind = Statement::Kind::kTargets;
    }
    while (!Accept(";")) {
      statement.arguments.push_back(ParseArgument());
      if (Peek() != ";") Expect(",");
    }
    return statement;
  }

  Argument ParseArgument() {
    Argument argument{.negated = Accept("!"), .parenthesised = Accept("(")};
    if (argument.parenthesised || Accept("{")) {
      while (!Accept(argument.parenthesised ? ")" : "}")) {
        argument.names.push_back(Next());
        Accept(",");
      }
      return argument;
    }
    const bool address = Accept("[");
    argument.names.push_back(Next());
    if (Accept("|")) argument.names.push_back(Next());
    if (Accept("+") || Peek().starts_with('-')) argument.offset = Number();
    if (address) Expect("]");
    return argument;
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  Syntax syntax_;
  int source_line_ = -1;
  std::map<std::array<int64_t, 3>, int> latest_at_;
};

template <class T, class... Base>
std::optional<T> ParseAll(std::string_view text, Base... base) {
  T value{};
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, base...);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

uint64_t FloatBits(double value, Type type) {
  return type.wide() ? std::bit_cast<uint64_t>(value)
                     : std::bit_cast<uint32_t>(static_cast<float>(value));
}

}  // namespace

std::optional<Type> TypeNamed(std::string_view name) {
  if (name == "pred") return Type{Type::Kind::kPredicate};
  if (name.empty()) return std::nullopt;
  const int bits = ParseAll<int>(name.substr(1)).value_or(0);
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) return std::nullopt;
  if (name[0] == 'u' || name[0] == 'b') return Type{Type::Kind::kUnsigned, bits};
  if (name[0] == 's') return Type{Type::Kind::kSigned, bits};
  if (name[0] == 'f') return Type{Type::Kind::kFloat, bits};
  return std::nullopt;
}

std::optional<uint64_t> ParseLiteral(std::string_view text, Type type) {
  const int prefix = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0;
  if (prefix == 'f' || prefix == 'd') {
    const std::optional bits = ParseAll<uint64_t>(text.substr(2), 16);
    if (!bits || !type.is_float() || type.wide() == (prefix == 'd')) return bits;
    return FloatBits(prefix == 'd' ? std::bit_cast<double>(*bits)
                                   : std::bit_cast<float>(static_cast<uint32_t>(*bits)),
                     type);
  }
  if (type.is_float()) {
    const std::optional value = ParseAll<double>(text);
    return value ? std::optional(FloatBits(*value, type)) : std::nullopt;
  }
  if (text.starts_with('-')) {
    const std::optional size = ParseLiteral(text.substr(1), type);
    return size ? std::optional(-*size) : std::nullopt;
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b')
    return ParseAll<uint64_t>(text.substr(2), prefix == 'x' ? 16 : 2);
  return ParseAll<uint64_t>(text, text.starts_with('0') ? 8 : 10);
}

std::string Syntax::DescribeLine(int source_line) const {
  std::string text;
  for (int at = source_line; at >= 0; at = source_lines[at].inlined_at) {
    const std::string_view path = files.at(source_lines[at].file);
    text += text.empty() ? "" : " < ";
    text += path.substr(path.rfind('/') + 1);
    text += ":" + std::to_string(source_lines[at].line);
  }
  return text;
}

Syntax ParsePtx(std::string_view text) { return Parser(text).Parse(); }

}  // namespace leeward::emulator
