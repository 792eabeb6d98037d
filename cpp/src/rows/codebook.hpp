// Numbers distinct texts in order of first appearance, so that a column of ids becomes integers.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace offpath {

class Codebook {
 public:
  size_t size() const { return ends_.size() - 1; }

  std::string_view operator[](size_t code) const {
    return {letters_.data() + ends_[code], ends_[code + 1] - ends_[code]};
  }

  int32_t code(std::string_view text) {
    const uint64_t key = key_of(text);
    for (size_t at = home(key);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.code < 0) return add(text, key, at);
      if (slot.key == key && (text.size() < 8 || (*this)[slot.code] == text)) return slot.code;
    }
  }

 private:
  struct Slot {
    uint64_t key = 0;
    int32_t code = -1;
  };

  // Up to seven bytes are their own key, so most ids are found without comparing text.
  static uint64_t key_of(std::string_view text) {
    if (text.size() >= 8) return std::hash<std::string_view>{}(text) | uint64_t(1) << 63;
    uint64_t key = 1;
    for (unsigned char letter : text) key = key << 8 | letter;
    return key;
  }

  size_t home(uint64_t key) const { return key * 0x9E3779B97F4A7C15 >> (64 - bits_); }

  int32_t add(std::string_view text, uint64_t key, size_t at) {
    const auto code = int32_t(size());
    slots_[at] = {key, code};
    letters_ += text;
    ends_.push_back(letters_.size());
    if (2 * size() > slots_.size()) grow();
    return code;
  }

  void grow() {
    std::vector<Slot> old(size_t(1) << ++bits_);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.code < 0) continue;
      size_t at = home(slot.key);
      while (slots_[at].code >= 0) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  int bits_ = 8;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t(1) << bits_);
  std::string letters_;
  std::vector<size_t> ends_ = {0};
};

}  // namespace offpath
