// Calls the service with plain gRPC, as a program without our library would.
#pragma once

#include <zlib.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include "kernels/codec/flow_codec.h"
#include "leeward/v1/service.grpc.pb.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace leeward::testing {

using Stub = v1::LeewardService::Stub;

// From protobuf's text format.
template <class Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// Where to call, and as whom.
struct Target {
  Target(std::string address, std::string token = "")
      : address(std::move(address)), token(std::move(token)) {}

  void Prepare(grpc::ClientContext& context, std::chrono::milliseconds patience = kPatience) const {
    context.set_deadline(std::chrono::system_clock::now() + patience);
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  }

  std::string address;
  std::string token;
  std::shared_ptr<grpc::ChannelCredentials> tls = grpc::InsecureChannelCredentials();
};

// A connection of its own, with a window so small that the server soon feels a reader stop.
inline std::shared_ptr<grpc::Channel> Connect(const Target& target) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1024);
  return grpc::CreateCustomChannel(target.address, target.tls, arguments);
}

template <class Request, class Response>
absl::StatusOr<Response> Call(const Target& target,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const std::string& request,
                              std::chrono::milliseconds patience = kPatience) {
  grpc::ClientContext context;
  target.Prepare(context, patience);
  Response response;
  absl::Status status =
      FromGrpc((Stub(Connect(target)).*method)(&context, Parse<Request>(request), &response));
  if (!status.ok()) return status;
  return response;
}

// One message each way, as bytes: for the services whose stubs Debian does not ship.
inline std::string CallWithBytes(const std::string& address, const std::string& method,
                                 const std::string& request) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kPatience);
  grpc::Slice slice(request);
  grpc::CompletionQueue queue;
  grpc::GenericStub stub(Connect(address));
  const auto call = stub.PrepareUnaryCall(&context, method, grpc::ByteBuffer(&slice, 1), &queue);
  call->StartCall();
  grpc::ByteBuffer response;
  grpc::Status status;
  call->Finish(&response, &status, &queue);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  if (!status.ok() || !response.DumpToSingleSlice(&slice).ok()) return status.error_message();
  return {slice.begin(), slice.end()};
}

// A Play stream. It reads only when told to, and decodes every tile of the wind that it reads.
class Player {
 public:
  Player(const Target& target, const std::string& first_request) : stub_(Connect(target)) {
    target.Prepare(context_);
    stream_ = stub_.Play(&context_);
    Send(first_request);
  }
  ~Player() { Cancel(); }

  void Send(const std::string& request) { stream_->Write(Parse<v1::PlayRequest>(request)); }
  void Send(const v1::PlayRequest& request) { stream_->Write(request); }
  void StopSending() { stream_->WritesDone(); }
  void Cancel() { context_.TryCancel(); }

  // False if the stream ends first.
  bool ReadUntil(const std::function<bool()>& condition) {
    for (v1::PlayResponse response; !condition();) {
      if (!stream_->Read(&response)) return false;
      const std::string& bytes = response.frame();
      EXPECT_EQ(response.crc32(),
                crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
      EXPECT_TRUE(frame.ParseFromString(bytes));
      Apply();
    }
    return true;
  }
  bool ReadFrames(int count) {
    return ReadUntil([&] { return count-- == 0; });
  }
  absl::Status ReadToEnd() {
    ReadUntil([] { return false; });
    return FromGrpc(stream_->Finish());
  }
  // Sends one command, and waits for its answer.
  v1::CommandResult Command(uint64_t id, const std::string& action) {
    results.erase(id);
    Send("batch { commands { id: " + std::to_string(id) + " " + action + " } }");
    EXPECT_TRUE(ReadUntil([&] { return results.contains(id); }));
    return results[id];
  }

  struct HeldTile {
    TileVersion version = 0;
    FlowDecoder decoder;  // Of the wind.
    std::string payload;  // The last.
  };
  v1::Frame frame;  // The last.
  std::map<uint64_t, HeldTile> tiles;
  std::map<uint64_t, v1::CommandResult> results;

 private:
  void Apply() {
    for (const uint64_t key : frame.dropped()) tiles.erase(key);
    for (const v1::TileUpdate& update : frame.tiles()) {
      HeldTile& tile = tiles[update.key()];
      const TileVersion version = frame.tick() - update.age();
      EXPECT_TRUE(update.span() == 0 || version - update.span() == tile.version);
      tile.payload = update.payload();
      if (TileKey::Unpack(update.key()).layer == 0) {
        EXPECT_OK(tile.decoder.Apply(update.payload()));
      }
      tile.version = version;
    }
    for (const v1::CommandResult& result : frame.results()) results[result.id()] = result;
  }

  Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::PlayRequest, v1::PlayResponse>> stream_;
};

}  // namespace leeward::testing
