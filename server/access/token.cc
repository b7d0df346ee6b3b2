#include "server/access/token.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "kernels/status.h"
#include "server/access/signature.h"

namespace leeward {
namespace {

using nlohmann::json;

constexpr size_t kLongestToken = 4096;
constexpr size_t kLongestSubject = 64;

absl::Status Refused(const std::string& why) {
  return absl::UnauthenticatedError("the token " + why);
}

// Null if it is missing, or the whole is no object.
json FieldOf(const json& object, const char* name) {
  return object.is_object() && object.contains(name) ? object[name] : json();
}

// A media type, whose case does not count and whose "application/" may be left out.
bool IsJwtType(const json& type) {
  if (!type.is_string()) return type.is_null();
  const std::string name = absl::AsciiStrToLower(type.get<std::string>());
  return name == "jwt" || name == "application/jwt" || name.ends_with("+jwt");
}

// The header is not yet to be believed: it only picks the key, and must name that key's algorithm.
absl::StatusOr<const Key*> KeyFor(const std::string& token, const KeySet& keys) {
  const std::vector<std::string> parts = absl::StrSplit(token, '.');
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  std::string text;
  if (parts.size() != 3 || parts[2].empty() || !std::ranges::all_of(token, plain) ||
      !absl::WebSafeBase64Unescape(parts[0], &text)) {
    return Refused("is not a signed JWT");
  }
  const json header = json::parse(text, nullptr, false);
  const json id = FieldOf(header, "kid");
  const auto key = id.is_string() ? keys.by_id.find(id.get<std::string>()) : keys.by_id.end();
  if (key == keys.by_id.end()) return Refused("has no kid that names one of the server's keys");
  if (FieldOf(header, "alg") != key->second.algorithm)
    return Refused("must have its key's algorithm, " + key->second.algorithm);
  if (header.contains("crit")) return Refused("has critical extensions, and none is known here");
  if (!IsJwtType(FieldOf(header, "typ")))
    return Refused("needs a typ of JWT, or one that ends in +jwt, or none");
  return &key->second;
}

absl::StatusOr<json> SignedClaims(const std::string& token, const Key& key) {
  const size_t last_dot = token.rfind('.');
  const std::string text = token.substr(0, last_dot);
  std::string signature, claims;
  if (!absl::WebSafeBase64Unescape(token.substr(last_dot + 1), &signature) ||
      !IsSignedBy(key, text, signature)) {
    return Refused("fails its signature");
  }
  if (!absl::WebSafeBase64Unescape(text.substr(text.find('.') + 1), &claims))
    return Refused("is not a signed JWT");
  return json::parse(claims, nullptr, false);
}

absl::StatusOr<Caller> CallerOf(const json& claims, double unix_s) {
  const json subject = FieldOf(claims, "sub"), role = FieldOf(claims, "role"),
             worlds = FieldOf(claims, "worlds");
  const json expires = FieldOf(claims, "exp"), starts = FieldOf(claims, "nbf"),
             audience = FieldOf(claims, "aud");
  Caller caller{.subject = subject.is_string() ? subject.get<std::string>() : ""};
  if (caller.subject.empty() || caller.subject.size() > kLongestSubject ||
      caller.subject == "anonymous") {
    return Refused("needs a sub of 1 to 64 bytes, other than \"anonymous\"");
  }
  const auto* name =
      std::ranges::find_if(kRoleNames, [&](const char* known) { return role == known; });
  if (name == std::end(kRoleNames))
    return Refused("needs a role of watch, play, authority or admin");
  caller.role = static_cast<Role>(name - std::begin(kRoleNames));
  if (!worlds.is_array() || !std::ranges::all_of(worlds, &json::is_string))
    return Refused("needs worlds, a list of names");
  worlds.get_to(caller.worlds);
  if (!expires.is_number()) return Refused("needs exp, in Unix seconds");
  expires.get_to(caller.expires_s);
  if (!starts.is_null() && !(starts.is_number() && starts.get<double>() <= unix_s))
    return Refused("is not valid yet (nbf)");
  // A lone value iterates as itself.
  if (!audience.is_null() && std::count(audience.begin(), audience.end(), "leeward") == 0)
    return Refused("is for another audience than leeward (aud)");
  LW_RETURN_IF_ERROR(caller.CheckTime(unix_s));
  return caller;
}

}  // namespace

absl::StatusOr<Caller> VerifyToken(const std::string& token, const KeySet& keys, double unix_s) {
  if (token.size() > kLongestToken)
    return Refused("has over 4,096 bytes; name fewer worlds, or use a pattern");
  LW_ASSIGN_OR_RETURN(const Key* key, KeyFor(token, keys));
  LW_ASSIGN_OR_RETURN(const json claims, SignedClaims(token, *key));
  return CallerOf(claims, unix_s);
}

}  // namespace leeward
