// Events and tracks as the structs of the C API.
#pragma once

#include "monitor/monitor.hpp"
#include "offpath/offpath.h"
#include "stream/json_lines.hpp"

namespace offpath::api {

// Each list holds until the next of its kind is made. Memory is reused.
class Listing {
 public:
  explicit Listing(const Model& model) : fields_(model), json_(model) {}

  offpath_events events(std::span<const Event> events, std::string_view camera);
  offpath_tracks tracks(const Monitor::Status& status);

 private:
  offpath_track describe(std::string_view id, const Summary& summary, std::string& texts);

  Fields fields_;
  JsonLines json_;
  std::vector<offpath_event> events_;
  std::vector<offpath_track> tracks_;
  std::string event_texts_, track_texts_;  // what the structs point into
};

}  // namespace offpath::api
