#pragma once

#include <cstdint>
#include <string_view>

namespace offpath {

// The CRC-32 of zlib and PNG. Pass the sum of what came before to continue it.
uint32_t crc32(std::string_view bytes, uint32_t before = 0);

}  // namespace offpath
