#include "stream/numerals.hpp"

#include <charconv>
#include <cmath>
#include <cstdint>

#include "stream/text.hpp"

namespace offpath {
namespace {

// Takes a separator of thousands off the front of the text, if one is there.
bool skip_separator(std::string_view& text, char mark) {
  for (const std::string_view separator :
       {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"}) {
    if (!text.starts_with(separator)) continue;
    text.remove_prefix(separator.size());
    return true;
  }
  return false;
}

std::optional<double> read_with(std::string_view text, char mark) {
  char plain[80], *end = plain;
  if (text.size() > sizeof plain) return {};
  for (const std::string_view sign : {"+", "-", "\u2212"}) {
    if (!text.starts_with(sign)) continue;
    if (sign != "+") *end++ = '-';
    text.remove_prefix(sign.size());
    break;
  }
  if (text.empty() || !(is_digit(text[0]) || text[0] == mark)) return {};
  const auto copy_digits = [&] {
    size_t count = 0;
    for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1), ++count) *end++ = text[0];
    return count;
  };
  const bool may_group = text[0] != '0' && text[0] != mark;
  if (copy_digits() <= 3 && may_group) {
    while (skip_separator(text, mark)) {
      if (copy_digits() != 3) return {};
    }
  }
  for (const char letter : text) *end++ = letter == mark ? '.' : letter == '.' ? '?' : letter;
  double value = 0;
  const auto [stop, error] = std::from_chars(plain, end, value);
  if (stop != end || error != std::errc() || !std::isfinite(value)) return {};
  return value;
}

}  // namespace

// Up to 15 digits and the power of ten are both exact, so one division rounds correctly.
std::optional<double> Numerals::read(std::string_view text) {
  static constexpr double kTens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const char *at = text.data(), *const end = at + text.size();
  const bool negative = at != end && *at == '-';
  const char* const start = at += negative;
  uint64_t digits = 0;
  while (at != end && is_digit(*at)) digits = digits * 10 + (*at++ - '0');
  const char* const whole_end = at;
  if (at != end && *at == mark_ && mark_) {
    for (++at; at != end && is_digit(*at);) digits = digits * 10 + (*at++ - '0');
  }
  if (at != end || whole_end == start) return read_any(text);
  const size_t decimals = whole_end == end ? 0 : end - whole_end - 1;
  if (whole_end - start + decimals > 15) {
    double value = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return stop == end && error == std::errc() ? value : read_any(text);
  }
  const double value = double(int64_t(digits)) / kTens[decimals];
  return negative ? -value : value;
}

std::optional<double> Numerals::read_any(std::string_view text) {
  const auto pointed = read_with(text, '.'), with_comma = read_with(text, ',');
  if (pointed == with_comma) return pointed;
  if (!pointed || !with_comma) {
    mark_ = pointed ? '.' : ',';
    return pointed ? pointed : with_comma;
  }
  // Programs write points, and a table has semicolons because its commas are decimal marks.
  const bool has_point = text.find('.') != text.npos;
  if (delimiter_ == ',' && has_point) mark_ = '.';
  if (!mark_) mark_ = has_point ? '.' : delimiter_ == ';' ? ',' : 0;
  return mark_ == '.' ? pointed : mark_ == ',' ? with_comma : std::nullopt;
}

bool Numerals::is_open(std::string_view text) {
  return read_with(text, '.') && read_with(text, ',');
}

}  // namespace offpath
