#include "grid.hpp"

#include "model/part.hpp"

namespace offpath {

Grid read_grid(const Part& learned) {
  const auto box = learned.floats("box", {4});
  learned.require(box[0] < box[2] && box[1] < box[3], "the grid's box is empty");
  return make_grid(learned.integer("side", 2, 1024), box.data());
}

}  // namespace offpath
