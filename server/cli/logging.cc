#include "server/cli/logging.h"

#include <nlohmann/json.hpp>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "kernels/text.h"

namespace leeward {
namespace {

// A message may quote a user's text, and is one line whatever that holds.
class TextMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& line, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    const std::string text = Escaped({line.payload.data(), line.payload.size()});
    out.append(text.data(), text.data() + text.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<TextMessage>();
  }
};

// The fields of a JSON line that come from its message.
class JsonMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& line, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    constexpr std::string_view kWorld = "world ";
    std::string_view message(line.payload.data(), line.payload.size());
    nlohmann::ordered_json fields;
    if (const size_t space = message.find(' ', kWorld.size()); message.starts_with(kWorld) &&
                                                               space != std::string_view::npos &&
                                                               message[space - 1] == ':') {
      fields["world"] = message.substr(kWorld.size(), space - 1 - kWorld.size());
      message.remove_prefix(space + 1);
    }
    fields["message"] = message;
    const std::string object =
        Escaped(fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    out.append(object.data() + 1, object.data() + object.size() - 1);
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<JsonMessage>();
  }
};

}  // namespace

void StartLog(const LogOptions& options) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<JsonMessage>('*').add_flag<TextMessage>('v').set_pattern(
      options.format == "json" ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%*})"
                               : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v");
  spdlog::set_default_logger(spdlog::stderr_color_mt("leeward"));
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(spdlog::level::from_str(options.level));
}

}  // namespace leeward
