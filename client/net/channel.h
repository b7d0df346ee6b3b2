// How a client reaches a server.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/net/credentials.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace leeward {

enum class ChannelUse {
  // A small, fixed flow-control window, so that stale frames cannot pile up on their way.
  kStream,
  // gRPC's own window, and large answers.
  kCalls,
};

// Of a list with commas between. gRPC's own lists, as "ipv4:A,B", count as one.
std::vector<std::string> SplitAddresses(const std::string& addresses);

// A channel to "host:port", with a connection that it shares with no other channel.
std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const std::optional<TlsOptions>& tls, ChannelUse use);

// Refuses a list of addresses on the way to which a token with no TLS could be read. `remedy` says
// how its caller turns TLS on, or allows that.
absl::Status CheckTokenStaysHere(const std::string& addresses, const char* remedy);
// The token must have passed CheckToken. An empty one is not sent.
void AddToken(const std::string& token, grpc::ClientContext& context);
// Names the world for a gateway, which may choose the server by it.
void AddRoute(const std::string& world, grpc::ClientContext& context);

struct CallFailure {
  absl::Status status;
  // UNAVAILABLE, but for a reason that waiting will not mend.
  bool handshake_failed = false;
  // The server took the connection, and closed it at once.
  bool hung_up = false;
};

// Adds the likely cause and its remedy to a failure that TLS, or the lack of it, can explain.
CallFailure Explain(const grpc::Status& status, bool tls);

}  // namespace leeward
