#include "stream/numerals.hpp"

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

}  // namespace

std::optional<double> read_number(std::string_view text, char mark) {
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

std::optional<double> Numerals::read(std::string_view text) {
  const char* const end = text.data() + text.size();
  double value = 0;
  return !text.empty() && read_plain_number(text.data(), end, mark_, value) == end ? value
                                                                                   : read_any(text);
}

std::optional<double> Numerals::read_any(std::string_view text) {
  const auto pointed = read_number(text, '.'), with_comma = read_number(text, ',');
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
  return read_number(text, '.') && read_number(text, ',');
}

}  // namespace offpath
