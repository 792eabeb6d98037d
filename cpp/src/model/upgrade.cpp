// The values here are those that format 1 was calibrated with. They never change: to retune a
// component, change what its Python half writes.
#include "model/upgrade.hpp"

namespace offpath {
namespace {

// The entries of the components that run.
std::vector<Json*> entries(Json& document) {
  std::vector<Json*> found;
  for (const char* section : {"preprocessors", "detectors"}) {
    if (!document.contains(section) || !document[section].is_array()) continue;
    for (Json& entry : document[section]) found.push_back(&entry);
  }
  if (document.contains("classifier")) found.push_back(&document["classifier"]);
  std::erase_if(found, [](const Json* entry) { return !entry->is_object(); });
  return found;
}

void from_format_1(Json& document) {
  document["object_classes"] = Json::array();
  document["engine"] = Json::parse(R"({
    "most_catch_up": 64, "slack": 0.001, "heading_weight": 0.4, "hysteresis": 4.0,
    "hysteresis_limit": 0.5, "spread_repeated_times": false})");
  for (Json* entry : entries(document)) (*entry)["context"] = false;
}

}  // namespace

void upgrade(Json& document, int version) {
  if (version < 2) from_format_1(document);
}

}  // namespace offpath
