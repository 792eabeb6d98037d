#include "rows/settings.hpp"

#include "rows/layout.hpp"

namespace offpath {

InputSettings::InputSettings(const Part& model) {
  if (!model.has("input")) return;
  const Part input = model.child("input");
  const auto text = [&](const char* key) { return input.has(key) ? input.text(key) : ""; };
  geographic = input.has("geographic") && input.flag("geographic") && !input.has("homography");
  decimal_mark = text("decimal_mark")[0];
  date_order = text("date_order");
  time_zone = text("time_zone");
  camera = text("camera");
  if (input.has("object_class")) object_classes = input.texts("object_class");
  if (!input.has("columns")) return;
  const Part mapping = input.child("columns");
  for (const std::string_view role : kRoleNames) {
    if (mapping.has(role)) columns.emplace(role, mapping.text(role));
  }
}

}  // namespace offpath
