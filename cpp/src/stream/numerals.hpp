// Numbers as programs and spreadsheets write them: 12.5, 12,5, 1e-3, 1 234,5 and 1,234.5.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "stream/text.hpp"

namespace offpath {

// Empty unless the text is one finite number with this decimal mark.
std::optional<double> read_number(std::string_view text, char mark);

// The quick way for what programs write. Returns where the number at `at` ends, or null. Up to 15
// digits and the power of ten are both exact as doubles, so one division rounds correctly.
inline const char* read_plain_number(const char* at, const char* end, char mark, double& value) {
  static constexpr double kTens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const char* const first = at;
  const bool negative = *at == '-';
  const char* const start = at += negative;
  uint64_t whole = 0;
  while (at != end && is_digit(*at)) whole = whole * 10 + (*at++ - '0');
  size_t digits = at - start, decimals = 0;
  if (at != end && *at == mark && mark) {
    const char* const fraction = ++at;
    while (at != end && is_digit(*at)) whole = whole * 10 + (*at++ - '0');
    digits += decimals = at - fraction;
  }
  if (digits == 0) return nullptr;
  if (digits > 15 || (at != end && lower(*at) == 'e')) {
    if (mark != '.') return nullptr;
    const auto [stop, error] = std::from_chars(first, end, value);
    return error == std::errc() ? stop : nullptr;
  }
  value = double(int64_t(whole)) / kTens[decimals];
  if (negative) value = -value;
  return at;
}

// A stream cannot be read ahead for its decimal mark. So a number that can be read only one way is
// read that way, and one such as 1,234 takes the mark that the latest of those showed.
class Numerals {
 public:
  // `mark` holds until a number shows another; 0 if it is unknown.
  explicit Numerals(char mark = 0, char delimiter = ',') : mark_(mark), delimiter_(delimiter) {}

  // Empty unless the text is one finite number.
  std::optional<double> read(std::string_view text);

  // Whether a text that could not be read is a number under either mark.
  static bool is_open(std::string_view text);

 private:
  std::optional<double> read_any(std::string_view text);

  char mark_, delimiter_;
};

}  // namespace offpath
