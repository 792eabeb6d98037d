#pragma once

#include "monitor/event.hpp"

namespace offpath {

// Writes events as JSON, one object a line. A field that has no value is null.
class JsonLines {
 public:
  explicit JsonLines(const Model& model) : fields_(model) {}
  void append(const Event& event, std::string_view camera, std::string& out);

 private:
  Fields fields_;
};

}  // namespace offpath
