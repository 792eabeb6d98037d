#include "model/checksum.hpp"

#include <array>
#include <cstring>

namespace offpath {
namespace {

// Table k advances a byte through k more zero bytes, so eight bytes are taken in one step.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t sum = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1) ^ (sum & 1 ? 0xEDB88320 : 0);
      table[byte] = sum;
    }
  }
  return tables;
}();

}  // namespace

uint32_t crc32(std::string_view bytes, uint32_t before) {
  uint32_t sum = ~before;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    uint64_t word;
    std::memcpy(&word, bytes.data(), 8);
    word ^= sum;
    sum = 0;
    for (int k = 0; k < 8; ++k) sum ^= kTables[7 - k][(word >> 8 * k) & 255];
  }
  for (unsigned char byte : bytes) sum = (sum >> 8) ^ kTables[0][(sum ^ byte) & 255];
  return ~sum;
}

}  // namespace offpath
