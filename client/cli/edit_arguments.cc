// `leeward inject`, for the terrain and its solids.
#include "client/cli/inject_command.h"

namespace leeward::cli {
namespace {

void AddNewSolid(CLI::App& inject, Invocation& invocation) {
  InjectCommand command(inject, invocation, "solid",
                        "Add a building, or any other solid that stands still");
  CLI::App& app = command.app();
  v1::Solid* const solid = command.command().mutable_add_solid();
  command.Name(solid, "The solid's")->required();
  command.Place(solid, "Its middle, or its mesh's origin")->required();
  command.Field("--rotation", solid, &v1::Solid::mutable_rotation_deg,
                "Degrees about x, then y, then z");
  CLI::App& form = *app.add_option_group("Form");
  form.require_option(1);
  AddVector(
      form, "--box",
      [=](const Vec3d& size_m) { SetVector(size_m, solid->mutable_box()->mutable_size_m()); },
      "A box's size, in m");
  form.add_option_function<double>(
      "--radius", [=](double radius_m) { solid->mutable_sphere()->set_radius_m(radius_m); },
      "Of a sphere, in m");
  AddNumbers(
      form, "--capsule", "RADIUS,LENGTH",
      [=](const std::vector<double>& sizes_m) {
        solid->mutable_capsule()->set_radius_m(sizes_m[0]);
        solid->mutable_capsule()->set_length_m(sizes_m[1]);
      },
      "An upright capsule, in m");
  form.add_option_function<std::string>(
      "--mesh", [=](const std::string& file) { solid->set_mesh(file); },
      "A file in the server's --assets");
  CLI::Option* hollow = app.add_flag_callback(
      "--hollow", [=] { solid->set_hollow(true); }, "Its inside is air, as a tunnel's is");
  CLI::Option* porous = command
                            .Number("--porosity", solid, &v1::Solid::set_porosity,
                                    "The open share of a fence, 0.05 to 1")
                            ->excludes(hollow);
  command.Number("--drag", solid, &v1::Solid::set_drag_per_m, "Of a forest, in each metre")
      ->excludes(hollow, porous);
}

void AddGround(CLI::App& inject, Invocation& invocation) {
  InjectCommand command(inject, invocation, "terrain",
                        "Raise, lower or level a patch of the ground");
  v1::EditTerrain* const edit = command.command().mutable_edit_terrain();
  command.Vector("--at", edit->mutable_position_m(), "Its middle")->required();
  AddLevelVector(
      command.app(), "--to", [=](const Vec3d& to_m) { SetVector(to_m, edit->mutable_to_m()); },
      "The other end of a trench or a bank");
  command.Number("--radius", edit, &v1::EditTerrain::set_radius_m, "In m")->required();
  command.Number("--flat-share", edit, &v1::EditTerrain::set_flat_share,
                 "Of the radius, that gets the whole change. Default: 0.5");
  CLI::App& change = *command.app().add_option_group("Change");
  change.require_option(1);
  change.add_option_function<double>(
      "--raise", [=](double rise_m) { edit->set_raise_m(rise_m); }, "By this many metres");
  change.add_option_function<double>(
      "--lower", [=](double fall_m) { edit->set_lower_m(fall_m); }, "By this many metres");
  change.add_option_function<double>(
      "--level", [=](double level_m) { edit->set_level_m(level_m); }, "To this height");
}

}  // namespace

void AddEditCommands(CLI::App& inject, Invocation& invocation) {
  AddNewSolid(inject, invocation);
  InjectCommand move(inject, invocation, "move-solid", "Put a solid somewhere else");
  v1::MoveSolid* const moved = move.command().mutable_move_solid();
  move.Name(moved, "The solid's")->required();
  move.Place(moved, "Default: where it is");
  move.Field("--rotation", moved, &v1::MoveSolid::mutable_rotation_deg,
             "Degrees about x, then y, then z");
  InjectCommand remove(inject, invocation, "remove-solid", "Take a solid away");
  remove.Name(remove.command().mutable_remove_solid(), "The solid's")->required();
  AddGround(inject, invocation);
}

}  // namespace leeward::cli
