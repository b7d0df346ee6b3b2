// A relay's calls to its server.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include <absl/status/statusor.h>

#include "leeward/v1/service.pb.h"

namespace leeward {

struct UpstreamOptions {
  std::string address;
  // The relay's own token. With one, the server must have keys.
  std::filesystem::path token_file;
  bool tls = false;  // Any of the next four turns it on too.
  std::filesystem::path authorities, certificate, key;
  std::string server_name;
  bool token_without_tls = false;  // Tokens may go in clear beyond loopback.
};

// A Play call, on a connection of its own. One thread may read while another writes.
class FeedCall {
 public:
  virtual ~FeedCall() = default;

  // These two block, and are false once the call has ended.
  virtual bool Read(v1::PlayResponse& response) = 0;
  virtual bool Write(const v1::PlayRequest& request) = 0;
  // Safe on any thread.
  virtual void Cancel() = 0;
  // The last call, once no other is under way.
  virtual absl::Status Finish() = 0;
};

// Safe on any thread.
class Upstream {
 public:
  struct Request {
    const char* method = nullptr;
    std::string authorization, route;
    double patience_s = 0;  // 0: no limit.
    int relays = 0;         // That it has passed through before this one.
    std::stop_token cancelled;
  };
  using Done = std::function<void(const absl::Status&)>;

  static absl::StatusOr<std::unique_ptr<Upstream>> Open(const UpstreamOptions& options);
  // Cancels the unary calls, and waits for their ends.
  virtual ~Upstream() = default;

  virtual std::string token() const = 0;
  // Reads the token's file again. After an error the old token stays.
  virtual absl::Status ReloadToken() = 0;
  // Rewords a refusal of the relay's own token, and leaves any other status as it is.
  virtual absl::Status AboutOwnToken(const absl::Status& end) const = 0;

  // It connects at its first Write.
  virtual std::unique_ptr<FeedCall> OpenFeed(const std::string& world) const = 0;
  // The messages must live until `done` is called.
  virtual void Call(const Request& how, const google::protobuf::Message& request,
                    google::protobuf::Message& response, Done done) = 0;
};

}  // namespace leeward
