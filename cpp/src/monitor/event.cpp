#include "monitor/event.hpp"

#include <bit>

namespace offpath {

// FNV-1a, since std::hash differs from one library to another.
void append_event_id(const Event& event, std::string_view camera, std::string& out) {
  uint64_t hash = 0xCBF29CE484222325;
  const auto add_byte = [&](uint8_t byte) { hash = (hash ^ byte) * 0x100000001B3; };
  const auto add_number = [&](uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8) add_byte(uint8_t(number >> shift));
  };
  for (const std::string_view text : {camera, event.id.view(), std::string_view(event.message)}) {
    add_number(text.size());
    for (const char letter : text) add_byte(letter);
  }
  const Summary& summary = event.summary;
  for (const double value : {event.t, summary.position.x, summary.position.y})
    add_number(std::bit_cast<uint64_t>(value + 0.0));  // -0 becomes 0
  add_number(summary.alerts);
  add_number(uint64_t(event.type));
  for (int shift = 60; shift >= 0; shift -= 4) out += "0123456789abcdef"[hash >> shift & 15];
}

}  // namespace offpath
