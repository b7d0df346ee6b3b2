// A link between a client and a test's server, which can fail as a network does.
#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace leeward::testing {

// It carries one connection at a time, on loopback.
class Proxy {
 public:
  explicit Proxy(const std::string& server_address)
      : server_port_(std::stoi(server_address.substr(server_address.rfind(':') + 1))) {
    sockaddr_in own = Loopback(0);
    socklen_t size = sizeof own;
    auto* const name = reinterpret_cast<sockaddr*>(&own);
    if (bind(listener_, name, size) != 0 || listen(listener_, 4) != 0 ||
        getsockname(listener_, name, &size) != 0) {
      throw std::runtime_error("the proxy cannot listen");
    }
    address_ = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) Serve();
      Disconnect();
      close(listener_);
    });
  }

  const std::string& address() const { return address_; }
  // From now on, what the server sends on this connection is lost.
  void LoseAnswers() { losing_ = true; }
  void Cut() { cutting_ = true; }

 private:
  static sockaddr_in Loopback(int port) {
    return {AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  }
  static int NewSocket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

  // False once either end has gone.
  bool Pass(int from, int to) const {
    char bytes[1 << 14];
    const ssize_t count = read(from, bytes, sizeof bytes);
    if (count <= 0) return false;
    return (from == server_ && losing_) || send(to, bytes, count, MSG_NOSIGNAL) == count;
  }

  void Serve() {
    pollfd ends[] = {{listener_, POLLIN}, {client_, POLLIN}, {server_, POLLIN}};
    poll(ends, 3, 10);
    if (cutting_.exchange(false) || (ends[1].revents != 0 && !Pass(client_, server_)) ||
        (ends[2].revents != 0 && !Pass(server_, client_))) {
      Disconnect();
    }
    if (ends[0].revents == 0) return;
    Disconnect();
    client_ = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    server_ = NewSocket();
    const sockaddr_in to = Loopback(server_port_);
    if (connect(server_, reinterpret_cast<const sockaddr*>(&to), sizeof to) != 0) Disconnect();
  }

  void Disconnect() {
    for (int* const end : {&client_, &server_}) {
      if (*end >= 0) close(std::exchange(*end, -1));
    }
    losing_ = false;
  }

  int server_port_;
  int listener_ = NewSocket(), client_ = -1, server_ = -1;
  std::string address_;
  std::atomic<bool> losing_ = false, cutting_ = false;
  std::jthread thread_;
};

}  // namespace leeward::testing
