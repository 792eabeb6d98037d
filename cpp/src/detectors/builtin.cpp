#include "detectors/detector.hpp"

namespace offpath {

std::unique_ptr<Detector> make_goal_filter(const Part& learned);

std::unique_ptr<Detector> make_detector(std::string_view name, const Part& learned) {
  if (name == "goal_filter") return make_goal_filter(learned);
  return nullptr;
}

}  // namespace offpath
