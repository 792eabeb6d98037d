// What a parsed model file holds. Only the loader includes this, and with it the JSON library.
#pragma once

#include <nlohmann/json.hpp>

#include "model/part.hpp"

namespace offpath {

using Json = nlohmann::json;

struct Part::File {
  Json tensors;
  Json document;
  std::vector<uint64_t> storage;  // the tensors' bytes, aligned for the widest element
  size_t size = 0;
};

}  // namespace offpath
