// The signatures of JWS, RFC 7518 section 3.
#pragma once

#include <string>

#include "server/access/keys.h"

namespace leeward {

// By the key's own algorithm. The signature is bytes, and not base64.
bool IsSignedBy(const Key& key, const std::string& text, const std::string& signature);

}  // namespace leeward
