#pragma once

#include <charconv>
#include <string_view>
#include <vector>

namespace offpath {

// Spells integer ids as the text that a monitor knows them by.
class NumberedIds {
 public:
  // Forgets those spelt so far, and makes room for this many.
  void reset(size_t count) {
    if (digits_.size() < kDigits * count) digits_.resize(kDigits * count);
    next_ = digits_.data();
  }

  template <class Integer>
  std::string_view spell(Integer id) {
    char* const start = next_;
    next_ = std::to_chars(start, start + kDigits, id).ptr;
    return {start, next_};
  }

 private:
  static constexpr size_t kDigits = 20;
  std::vector<char> digits_;
  char* next_ = nullptr;
};

}  // namespace offpath
