#include "tests/support/server_process.h"

#include <curl/curl.h>

#include <csignal>
#include <sstream>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

namespace leeward::testing {
namespace {

constexpr std::string_view kFolder = "{folder}";

size_t Append(char* data, size_t size, size_t count, void* text) {
  static_cast<std::string*>(text)->append(data, size * count);
  return size * count;
}

}  // namespace

ServerProcess::ServerProcess(const std::string& world_yaml, std::vector<std::string> flags)
    : flags_(std::move(flags)) {
  for (std::string& flag : flags_) {
    if (flag.starts_with(kFolder)) flag.replace(0, kFolder.size(), folder_.path());
  }
  flags_.insert(flags_.begin(), {"serve", "--device", "cpu", "--cache", folder_.path() / "cache"});
  if (!world_yaml.empty()) {
    flags_.insert(flags_.end(), {"--world", folder_.Write("test.yaml", world_yaml)});
  }
  Start();
}

ServerProcess::ServerProcess(const OnEmulator& options)
    : program_("tests/bin/leeward-server-emulated"),
      flags_{"serve", "--device", "cuda", "--cache", options.cache, "--world", options.world},
      environment_(options.environment) {
  Start();
}

ServerProcess::ServerProcess(const Upstream& upstream, std::vector<std::string> flags)
    : flags_(std::move(flags)) {
  flags_.insert(flags_.begin(), {"relay", "--upstream", upstream.address});
  Start();
}

void ServerProcess::Start() {
  std::vector<std::string> arguments = {BuildPath(program_), flags_.front(), "--json",
                                        "--listen",          address_,       "--metrics",
                                        metrics_address_};
  arguments.insert(arguments.end(), flags_.begin() + 1, flags_.end());
  process_ = std::make_unique<Process>(arguments, environment_);
  const auto ready = [this] { return process_->output().ends_with('\n'); };
  WaitUntil([&] { return ready() || !process_->Running(); });
  if (!ready()) throw std::runtime_error("the server did not start:\n" + log());
  const auto addresses = nlohmann::json::parse(process_->output());
  address_ = addresses.at("listen");
  metrics_address_ = addresses.at("metrics");
}

void ServerProcess::Kill() {
  process_->Signal(SIGKILL);
  process_->Wait();
}

int ServerProcess::Stop() {
  process_->Signal(SIGTERM);
  return process_->Wait().value_or(-1);
}

void ServerProcess::Restart() {
  Kill();
  Start();
}

long ServerProcess::Get(const std::string& path, std::string& body) const {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request(curl_easy_init(),
                                                                    curl_easy_cleanup);
  const std::string url = "http://" + metrics_address_ + path;
  curl_easy_setopt(request.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(request.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(request.get(), CURLOPT_TIMEOUT, kPatience.count());
  curl_easy_setopt(request.get(), CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(request.get(), CURLOPT_WRITEDATA, &body);
  long status = 0;
  if (curl_easy_perform(request.get()) == CURLE_OK)
    curl_easy_getinfo(request.get(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

long ServerProcess::HttpStatus(const std::string& path) const {
  std::string body;
  return Get(path, body);
}

std::string ServerProcess::Metrics() const {
  std::string text;
  if (Get("/metrics", text) != 200) throw std::runtime_error("no metrics:\n" + log());
  return text;
}

double ServerProcess::Metric(const std::string& name, const std::string& labels) const {
  std::istringstream lines(Metrics());
  double sum = 0;
  bool found = false;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(name + " ") && !line.starts_with(name + "{")) continue;
    if (line.find(labels) == std::string::npos) continue;
    sum += std::stod(line.substr(line.rfind(' ')));
    found = true;
  }
  if (!found) throw std::runtime_error("no metric " + name + "{" + labels + "}");
  return sum;
}

}  // namespace leeward::testing
