// What each column of a file or a stream is, going by the names in its header.
#pragma once

#include <array>
#include <optional>

#include "rows/settings.hpp"

namespace offpath {

// clang-format off
enum ColumnRole {
  kTrackId, kTime, kDate, kFrame, kX, kY, kLon, kLat, kLeft, kTop, kRight, kBottom,
  kCenterX, kCenterY, kWidth, kHeight, kLabel, kTruth, kObjectClass, kCamera, kConfidence,
  kClock, kRoles
};
inline constexpr std::array<std::string_view, kRoles> kRoleNames = {
  "track_id", "t", "date", "frame", "x", "y", "lon", "lat", "left", "top", "right", "bottom",
  "center_x", "center_y", "width", "height", "label", "truth", "object_class", "camera",
  "confidence", "clock"};
// clang-format on

// The unit in a name such as "x (m)" or "time_ms", or else "".
std::string unit_in(std::string_view name);

// Empty unless the unit is one of time.
std::optional<double> units_in_a_second(std::string_view unit);

// Whether a role's cells are names, which stay as they were written, and not numbers.
inline bool holds_names(ColumnRole role) {
  return role == kTrackId || role == kLabel || role == kTruth || role == kObjectClass ||
         role == kCamera;
}

struct Layout {
  static constexpr int kAbsent = -1;

  Layout() = default;
  Layout(std::span<const std::string_view> header, const InputSettings& settings);

  bool has(ColumnRole role) const { return column[role] != kAbsent; }
  const std::string& name(ColumnRole role) const { return names[column[role]]; }

  std::vector<std::string> names;
  std::array<int, kRoles> column = {};
  std::array<bool, kRoles> mapped = {};  // found by the user's mapping, not by a usual name
  int known = 0;                         // how many roles were found
  std::string problem;  // why rows cannot be read by this header; empty if they can

  ColumnRole time = kTime;
  double per_second = 1;             // from a unit in the time's name, as in time_ms
  std::vector<ColumnRole> position;  // two for a point, four for a box
  std::vector<ColumnRole> box;       // the same four, or those of a box beside the point
  std::vector<ColumnRole> read;      // every role that is read
  bool lists_untracked = false;      // a detector's table, where some rows have no id
};

}  // namespace offpath
