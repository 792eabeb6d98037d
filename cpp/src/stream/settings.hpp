// How rows are to be read: the part of a model's `input` section that bears on a stream.
#pragma once

#include <map>

#include "model/part.hpp"

namespace offpath {

struct StreamSettings {
  StreamSettings() = default;
  explicit StreamSettings(const Part& model);

  std::map<std::string, std::string, std::less<>> columns;  // by role; "" ignores that column
  bool geographic = false;
  bool frames_first = false;  // a frame rate was given, so frame numbers come before a time
  char decimal_mark = 0;      // for numbers such as 1,234; 0 if unknown
  std::string date_order, time_zone;
  std::string camera;                       // the only one to watch, unless empty
  std::vector<std::string> object_classes;  // the only ones to watch, unless empty
};

}  // namespace offpath
