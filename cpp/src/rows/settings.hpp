// How rows are to be read: a model's `input` section, and the options that override it.
#pragma once

#include <functional>
#include <map>

#include "model/part.hpp"

namespace offpath {

// A time zone: its lead over UTC at a given time, both in seconds.
using UtcOffset = std::function<int64_t(int64_t)>;

struct InputSettings {
  InputSettings() = default;
  explicit InputSettings(const Part& model);

  std::map<std::string, std::string, std::less<>> columns;  // by role; "" ignores that column
  bool geographic = false;    // x and y are degrees as they come, with no homography
  bool frames_first = false;  // a frame rate was given, so frame numbers come before a time
  char decimal_mark = 0;      // for numbers such as 1,234; 0 if unknown
  std::string date_order;     // for dates such as 01/02/2024: "dmy", "mdy" or ""
  std::string time_zone;
  UtcOffset utc_offset;                     // that zone's, which the program looks up
  std::string camera;                       // the only one to watch, unless empty
  std::vector<std::string> object_classes;  // the only ones to watch, unless empty

  // One file is written one way, so a row that is written another way is refused. A stream may
  // have several writers, and goes by its latest row.
  bool one_writer = false;
};

}  // namespace offpath
