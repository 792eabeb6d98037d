#include "stream/timestamps.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "stream/text.hpp"

namespace offpath {
namespace {

struct Scanner {
  std::string_view rest;

  // The letter that was next, if it is one of these, or else 0.
  char take(std::string_view letters) {
    if (rest.empty() || letters.find(rest[0]) == letters.npos) return 0;
    const char letter = rest[0];
    rest.remove_prefix(1);
    return letter;
  }

  // -1 unless the next number has from `least` to `most` digits.
  int number(int least, int most) {
    int value = 0, count = 0;
    for (; count < most && !rest.empty() && is_digit(rest[0]); ++count, rest.remove_prefix(1))
      value = value * 10 + (rest[0] - '0');
    return count < least ? -1 : value;
  }
};

std::optional<int64_t> read_days(Scanner& in, std::string_view order) {
  int year = in.number(1, 4);
  const char separator = in.take("-/.");
  int month = in.number(1, 2);
  if (!separator || in.take("-/.") != separator) return {};
  int day = in.number(year > 31 ? 1 : 4, 4);
  if (year <= 31) {
    if (order.empty() && separator != '.') return {};
    std::swap(year, day);
    if (order == "mdy") std::swap(day, month);
  }
  if (year < 0 || month < 0 || day < 0 || day > 31) return {};
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count();
}

// Adding two doubles would round twice, and differ in the last bit from the readers of files.
double with_fraction(int64_t whole, std::string_view digits) {
  char text[64], *end = std::to_chars(text, text + 24, std::max<int64_t>(whole, 0)).ptr;
  *end++ = '.';
  end += digits.copy(end, 6);
  double value = 0;
  std::from_chars(text, end, value);
  return value + double(std::min<int64_t>(whole, 0));
}

}  // namespace

std::optional<Timestamp> read_timestamp(std::string_view text, std::string_view order) {
  Scanner in{text};
  int64_t whole = 0;
  const bool dated = text.substr(0, 4).find(':') == text.npos;
  if (dated) {
    const auto days = read_days(in, order);
    if (!days) return {};
    whole = *days * 86'400;
    if (in.rest.empty()) return Timestamp{double(whole), false};
    if (!in.take("Tt _")) return {};
  }
  const int hour = in.number(1, 2), minute = in.take(":") ? in.number(2, 2) : -1;
  const bool has_second = in.take(":");
  const int second = has_second ? in.number(2, 2) : dated ? 0 : -1;
  if (hour < 0 || (dated && hour > 24) || minute < 0 || minute > 59 || second < 0 || second > 60)
    return {};
  whole += hour * 3600 + minute * 60 + second;
  std::string_view fraction;
  if (has_second && in.take(".,")) {
    fraction = in.rest.substr(0, std::ranges::find_if_not(in.rest, is_digit) - in.rest.begin());
    in.rest.remove_prefix(fraction.size());
  }
  in.take(" ");
  const bool zoned = !in.rest.empty();
  if (const char sign = in.take("+-")) {
    const int hours = in.number(2, 2);
    const int minutes = in.take(":") || !in.rest.empty() ? in.number(2, 2) : 0;
    if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !in.rest.empty()) return {};
    whole -= (sign == '-' ? -1 : 1) * (hours * 3600 + minutes * 60);
  } else if (zoned && in.rest != "Z" && in.rest != "z" && in.rest != "UTC" && in.rest != "GMT") {
    return {};
  }
  return Timestamp{with_fraction(whole, fraction), zoned};
}

}  // namespace offpath
