// Writing the cells of a table.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include "table/formula.hpp"

namespace offpath::table {

// The shortest digits that read back as the same double, with no exponent at everyday sizes.
inline void append_number(std::string& out, double value) {
  char digits[40];
  const double size = std::abs(value);
  const auto style = size == 0 || (size >= 1e-5 && size < 1e19) ? std::chars_format::fixed
                                                                : std::chars_format::scientific;
  out.append(digits, std::to_chars(digits, std::end(digits), value, style).ptr);
}

inline void append_integer(std::string& out, int64_t value) {
  char digits[24];
  out.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
}

inline void append_csv_text(std::string& out, std::string_view text) {
  if (text.empty()) return;
  const auto special = [](char c) { return c == ',' || c == ';' || c == '"' || uint8_t(c) < ' '; };
  const bool quoted =
      text.front() == ' ' || text.back() == ' ' || std::ranges::any_of(text, special);
  if (quoted) out += '"';
  if (needs_escape(text)) out += '\'';
  for (size_t quote; quoted && (quote = text.find('"')) != text.npos;) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
  if (quoted) out += '"';
}

}  // namespace offpath::table
