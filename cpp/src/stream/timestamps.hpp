// Dates and clock times as seconds since 1970.
#pragma once

#include <optional>
#include <string_view>

namespace offpath {

struct Timestamp {
  double seconds;
  bool zoned;  // without an offset, it was counted as UTC
};

// Reads ISO 8601, as in 2024-03-01T08:15:00.04+01:00, or either half of it. A date with the year
// last needs dots or an `order`, which is "dmy", "mdy" or empty.
std::optional<Timestamp> read_timestamp(std::string_view text, std::string_view order);

}  // namespace offpath
