// The real leeward-server, on free loopback ports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace leeward::testing {

// Whatever cannot be done throws, with the server's log, and so fails the test.
class ServerProcess {
 public:
  // Returns once the server is ready. The world's name is "test" unless the text gives one; with
  // no text there is no world. `flags` are added to those of `serve`.
  explicit ServerProcess(const std::string& world_yaml, std::vector<std::string> flags = {});
  struct OnEmulator {
    std::filesystem::path world, cache;
    std::vector<std::string> environment;
  };
  // leeward-server-emulated, with `--device cuda`.
  explicit ServerProcess(const OnEmulator& options);
  struct Upstream {
    std::string address;
  };
  // A relay of that server.
  ServerProcess(const Upstream& upstream, std::vector<std::string> flags);

  // SIGKILL, as in a crash.
  void Kill();
  // SIGTERM. Returns the exit code, or -1 if it does not end.
  int Stop();
  // Kills it if it runs, and starts it again on the same ports.
  void Restart();

  // "127.0.0.1:PORT".
  const std::string& address() const { return address_; }
  const std::string& metrics_address() const { return metrics_address_; }
  // The text that Prometheus would scrape.
  std::string Metrics() const;
  // The sum of a metric over its series whose labels contain the text, such as `world="test"`.
  double Metric(const std::string& name, const std::string& labels = "") const;
  // The status code of a path of the metrics port, or 0 if it does not answer.
  long HttpStatus(const std::string& path) const;
  // It holds test.yaml and the cache. "{folder}" in a flag stands for it, as in "{folder}/state".
  const ScratchFolder& folder() const { return folder_; }
  std::string log() const { return process_->errors(); }
  Process& process() { return *process_; }

 private:
  void Start();
  long Get(const std::string& path, std::string& body) const;

  ScratchFolder folder_;
  std::string program_ = "bin/leeward-server";
  std::vector<std::string> flags_, environment_;
  std::string address_ = "127.0.0.1:0";
  std::string metrics_address_ = "127.0.0.1:0";
  std::unique_ptr<Process> process_;
};

}  // namespace leeward::testing
