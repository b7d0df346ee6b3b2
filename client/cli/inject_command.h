// One of the commands of `leeward inject` whose values only the server judges.
#pragma once

#include "client/cache/frame_check.h"
#include "client/cli/arguments.h"

namespace leeward::cli {

// The options parse straight into the command.
class InjectCommand {
 public:
  static constexpr double kUsualRadiusM = 0.5;

  InjectCommand(CLI::App& inject, Invocation& invocation, const std::string& name,
                const std::string& description) {
    const auto owner = std::make_shared<std::string>();
    app_ = invocation.AddCommand(inject, name, description,
                                 [&common = invocation.common, owner, command = command_] {
                                   return RunInject(common, *owner, *command, std::nullopt);
                                 });
    app_->add_option("--owner", *owner,
                     "Names are their owner's. Default: the token's subject, or cli");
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
  // The field is left unset without the option.
  template <class Message>
  CLI::Option* Field(const std::string& name, Message* message, v1::Vec3* (Message::*field)(),
                     const std::string& description) {
    return AddVector(
        *app_, name, [=](const Vec3d& value) { SetVector(value, (message->*field)()); },
        description);
  }
  // Returns --at.
  template <class Message>
  CLI::Option* Place(Message* message, const std::string& description) {
    CLI::Option* at = Field("--at", message, &Message::mutable_position_m, description);
    app_->add_flag_callback(
        "--above-ground", [=] { message->set_above_ground(true); },
        "Z counts from the ground or sea");
    return at;
  }
  // The emitter is then at the body's origin, unless it is given a place.
  template <class Message>
  void Ride(Message* emitter, std::vector<CLI::Option*> optional) {
    const auto take = [=](const std::string& body) {
      emitter->set_body(body);
      emitter->mutable_position_m();
    };
    AddRide(*app_, take, std::move(optional));
  }
  template <class Message>
  void Teleport(Message* message) {
    app_->add_flag_callback(
        "--teleport", [=] { message->set_teleport(true); },
        "It jumps there, and drags nothing along the way");
  }
  // Returns an option for each shape. They exclude each other.
  std::vector<CLI::Option*> Shape(const std::function<v1::Shape*()>& shape) {
    const auto add_long = [&](const std::string& name, auto field, const std::string& description) {
      const auto take = [=](const std::vector<double>& sizes_m) {
        (shape()->*field)()->set_radius_m(sizes_m[0]);
        (shape()->*field)()->set_length_m(sizes_m[1]);
      };
      return AddNumbers(*app_, name, "RADIUS,LENGTH", take, description);
    };
    std::vector<CLI::Option*> options = {
        app_->add_option_function<double>(
            "--radius", [=](double radius_m) { shape()->mutable_sphere()->set_radius_m(radius_m); },
            absl::StrFormat("Of a sphere, in m. Default: %g", kUsualRadiusM)),
        AddVector(
            *app_, "--box",
            [=](const Vec3d& size_m) {
              SetVector(size_m, shape()->mutable_box()->mutable_size_m());
            },
            "A box's size, in m"),
        add_long("--capsule", &v1::Shape::mutable_capsule, "An upright capsule, in m"),
        add_long("--cone", &v1::Shape::mutable_cone, "A cone that widens upward, in m")};
    for (size_t later = 0; later < options.size(); ++later) {
      for (size_t earlier = 0; earlier < later; ++earlier)
        options[later]->excludes(options[earlier]);
    }
    return options;
  }
  void Motion(v1::Motion* motion) {
    Place(motion, "Default: where it is");
    Field("--turn", motion, &v1::Motion::mutable_turn_deg, "An axis, with degrees as its length");
    Field("--velocity", motion, &v1::Motion::mutable_velocity_mps, "In m/s");
    Field("--spin", motion, &v1::Motion::mutable_spin_radps,
          "An axis, with radians a second as its length");
    Number("--lifetime", motion, &v1::Motion::set_lifetime_s,
           "It stops after these seconds. Default: 60");
    AddRide(*app_, [=](const std::string& body) { motion->set_body(body); }, {});
    Teleport(motion);
  }

 private:
  std::shared_ptr<v1::Command> command_ = std::make_shared<v1::Command>();
  CLI::App* app_;
};

}  // namespace leeward::cli
