// Whose a row is. Each camera has ids and a clock of its own, so each gets a monitor of its own.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace offpath {

inline constexpr size_t kMostCameras = 1000;  // that appear without being listed

class Router {
 public:
  // With no camera listed, each that appears is watched. Rows that name none belong to the only
  // camera listed, if there is just one.
  explicit Router(std::vector<std::string> listed);

  // The number of the camera that these rows belong to, or -1 if they are passed over. Numbers
  // count up from 0, in the order of the list or of appearance.
  int route(std::string_view camera, uint64_t rows = 1);
  const std::vector<std::string>& cameras() const { return names_; }

  uint64_t passed_over = 0;  // rows
  // Said once for each camera, since a misspelt name would look like a quiet scene. They gather
  // until the caller clears them.
  std::vector<std::string> notes;

 private:
  void mention(std::string rows);

  std::vector<std::string> names_;
  std::map<std::string, int, std::less<>> numbers_;
  std::set<std::string> mentioned_;
  bool any_;
};

}  // namespace offpath
