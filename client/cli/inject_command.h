// One of the commands of `leeward inject` whose values only the server judges.
#pragma once

#include "client/cache/frame_check.h"
#include "client/cli/arguments.h"

namespace leeward::cli {

// The options parse straight into the command.
class InjectCommand {
 public:
  InjectCommand(CLI::App& inject, Invocation& invocation, const std::string& name,
                const std::string& description) {
    const auto owner = std::make_shared<std::string>();
    app_ = invocation.AddCommand(inject, name, description,
                                 [&common = invocation.common, owner, command = command_] {
                                   return RunInject(common, *owner, *command, std::nullopt);
                                 });
    app_->add_option("--owner", *owner,
                     "Emitter names are their owner's. Default: the token's subject, or cli");
  }

  CLI::App& app() { return *app_; }
  v1::Command& command() { return *command_; }

  template <class Message, class Set>
  CLI::Option* Number(const std::string& name, Message* message, Set set,
                      const std::string& description) {
    return app_->add_option_function<double>(
        name, [=](double value) { (message->*set)(value); }, description);
  }
  template <class Message>
  CLI::Option* Name(Message* message, const std::string& description) {
    return app_->add_option_function<std::string>(
        "--name", [=](const std::string& name) { message->set_name(name); }, description);
  }
  CLI::Option* Vector(const std::string& name, v1::Vec3* vector, const std::string& description) {
    return AddLevelVector(
        *app_, name, [=](const Vec3d& value) { SetVector(value, vector); }, description);
  }

 private:
  std::shared_ptr<v1::Command> command_ = std::make_shared<v1::Command>();
  CLI::App* app_;
};

}  // namespace leeward::cli
