// Text from outside, made fit for messages and JSON.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace offpath {

// The text itself if it is UTF-8. Otherwise it is read as Latin-1 into `spare`, which loses no
// byte, so that different ids stay different.
std::string_view as_utf8(std::string_view text, std::string& spare);

inline bool is_ascii(std::string_view text) {
  return std::ranges::none_of(text, [](char letter) { return letter & 0x80; });
}

// Cut to a readable length, and with nothing that would steer a terminal.
std::string printable(std::string_view text);
inline std::string in_quotes(std::string_view text) { return '"' + printable(text) + '"'; }

// In lower case, as far as the Latin-1, Greek and Cyrillic alphabets go.
std::string folded(std::string_view text);

inline bool is_digit(char letter) { return unsigned(letter - '0') < 10; }
inline char lower(char letter) { return unsigned(letter - 'A') < 26 ? char(letter + 32) : letter; }

}  // namespace offpath
