// Numbers as programs and spreadsheets write them: 12.5, 12,5, 1e-3, 1 234,5 and 1,234.5.
#pragma once

#include <optional>
#include <string_view>

namespace offpath {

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
