#include "server/assets/cover_classes.h"

#include <algorithm>

#include "input/reading.h"
#include "kernels/range.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int kMostClasses = 200;
constexpr uint32_t kHighestValue = 65535;
// For a canopy that is given only its height.
constexpr double kUsualDragPerM = 0.03;

// Roughness follows Davenport's classes as Wieringa (1992) revised them, and Manning's n the flood
// plains of Chow (1959). A canopy's drag is a leaf's 0.2, times its leaf area index over its
// height.
const struct {
  uint32_t value;
  const char* name;
  CoverClass properties;
} kWorldCover[] = {{10, "trees", {0.03, 20, 0.03, 0.12}}, {20, "shrubs", {0.03, 2, 0.15, 0.07}},
                   {30, "grass", {0.03, 0, 0, 0.035}},    {40, "crops", {0.1, 0, 0, 0.04}},
                   {50, "built", {1, 0, 0, 0.1}},         {60, "bare", {0.005, 0, 0, 0.025}},
                   {70, "snow", {0.001, 0, 0, 0.02}},     {80, "water", {0.0002, 0, 0, 0.03}},
                   {90, "wetland", {0.05, 0, 0, 0.06}},   {95, "mangroves", {0.03, 10, 0.08, 0.15}},
                   {100, "moss", {0.01, 0, 0, 0.03}}};

absl::StatusOr<NamedClass> ReadClass(const v1::Cover::Class& given, bool has_raster) {
  NamedClass own{Printable(given.name(), 64)};
  for (const auto& known : kWorldCover) {
    if (given.name().empty() ? given.value() == known.value : given.name() == known.name)
      own = {known.name, known.value, known.properties};
  }
  if (given.has_value() || !given.weight_file().empty()) own.value.reset();
  if (given.has_value()) own.value = given.value();
  if (given.has_value() && !given.weight_file().empty())
    return Invalid("value and weight_file are both set; give one");
  if (has_raster != given.weight_file().empty())
    return Invalid("give either cover.file and values, or a weight_file for every class");
  if (has_raster && !own.value)
    return Invalid("value is missing; give what the raster holds for it");
  LW_RETURN_IF_ERROR(CheckRange("value", given.value(), 0, kHighestValue));
  LW_RETURN_IF_ERROR(CheckRange("channel", given.channel(), 0, 3));
  CoverClass& is = own.properties;
  if (given.has_roughness_m()) is.roughness_m = given.roughness_m();
  if (given.has_canopy_m()) is.canopy_m = given.canopy_m();
  if (is.canopy_m > 0 && is.drag_per_m == 0) is.drag_per_m = kUsualDragPerM;
  if (given.has_drag_per_m()) is.drag_per_m = given.drag_per_m();
  if (given.has_manning()) is.manning = given.manning();
  LW_RETURN_IF_ERROR(CheckRange("roughness_m", is.roughness_m.value_or(1), 1e-5, 5));
  LW_RETURN_IF_ERROR(CheckRange("canopy_m", is.canopy_m, 0, 150));
  LW_RETURN_IF_ERROR(CheckRange("drag_per_m", is.drag_per_m, 0, 100));
  LW_RETURN_IF_ERROR(CheckRange("manning", is.manning.value_or(0), 0, 1));
  if (given.drag_per_m() > 0 && is.canopy_m == 0)
    return Invalid("drag_per_m acts within a canopy; give canopy_m too");
  if (!given.name().empty() && !is.roughness_m && !is.manning && !given.has_canopy_m()) {
    return Invalid(
        "%s is not a class of WorldCover; give its roughness_m, or name one of trees, shrubs, "
        "grass, "
        "crops, built, bare, snow, water, wetland, mangroves and moss",
        Quoted(given.name()));
  }
  if (own.name.empty()) own.name = own.value ? std::to_string(*own.value) : "unnamed";
  return own;
}

}  // namespace

absl::StatusOr<std::vector<NamedClass>> ReadCoverClasses(const v1::Cover& description) {
  if (description.classes_size() > kMostClasses) {
    return Invalid("terrain.cover has %d classes, and the limit is %d", description.classes_size(),
                   kMostClasses);
  }
  if (description.file().empty() && description.classes().empty())
    return Invalid("terrain.cover is empty; give it a file, or classes that have a weight_file");
  std::vector<NamedClass> classes;
  const auto is_taken = [&](uint32_t value) {
    return std::ranges::count(classes, value, &NamedClass::value) > 0;
  };
  for (const v1::Cover::Class& given : description.classes()) {
    absl::StatusOr<NamedClass> own = ReadClass(given, !description.file().empty());
    if (own.ok() && own->value && is_taken(*own->value))
      own = Invalid("the value %d is another class's; keep one of them", *own->value);
    if (!own.ok())
      return InFile(absl::StrFormat("terrain.cover.classes[%d]", classes.size()), own.status());
    classes.push_back(*std::move(own));
  }
  for (const auto& known : kWorldCover) {
    if (!is_taken(known.value)) classes.push_back({known.name, known.value, known.properties});
  }
  classes.push_back({"unmapped", is_taken(0) ? std::nullopt : std::optional(0U)});
  return classes;
}

}  // namespace leeward
