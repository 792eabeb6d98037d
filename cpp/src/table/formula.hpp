// The one escape in offpath's CSV. A spreadsheet runs a cell that starts with = + - or @, so such
// text is written behind an apostrophe. Text that already looks escaped gets one more, which makes
// the escape reversible.
#pragma once

#include <string_view>

namespace offpath::table {

inline bool opens_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != text.npos && std::string_view("=+-@\t\r\n").find(text[first]) != text.npos;
}

// A negative number, such as the id -1, is left as it is.
inline bool needs_escape(std::string_view text) {
  if (!opens_formula(text)) return false;
  return text.size() < 2 || text[0] != '-' || text.find_first_not_of("0123456789.", 1) != text.npos;
}

inline std::string_view unescaped(std::string_view cell) {
  return cell.starts_with('\'') && opens_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace offpath::table
