#pragma once

#include "cells.hpp"
#include "point_table.hpp"

namespace offpath::bindings {

// Most large tables are an id, a time and a point, all numbers. Once the reader has passed an id,
// its further rows of ordinary numbers need no reading.
class Shortcut {
 public:
  Shortcut(const Layout& layout, const std::vector<ColumnCells>& columns) : columns_(columns) {
    const bool bare = columns.size() == 4 && layout.position.size() == 2 && layout.per_second == 1;
    const auto numeric = [](const ColumnCells& column) { return column.numbers(); };
    if (bare && columns[0].size() > kKnown && columns[0].key(0) &&
        std::all_of(&columns[1], &columns[3] + 1, numeric))
      known_.resize(kKnown);
  }

  void learn(size_t row, const PointTable& table) {
    if (known_.empty()) return;
    const int64_t key = *columns_[0].key(row);
    known_[size_t(key) % kKnown] = {key, table.latest_id()};
  }

  bool take(size_t row, PointTable& table) const {
    if (known_.empty()) return false;
    const int64_t key = *columns_[0].key(row);
    const Known& known = known_[size_t(key) % kKnown];
    const double t = columns_[1].numbers()[row], x = columns_[2].numbers()[row],
                 y = columns_[3].numbers()[row];
    if (known.key != key || known.id < 0 ||
        !(std::abs(t) + std::abs(x) + std::abs(y) < kLargestNumber))
      return false;
    table.add_point(known.id, t, x, y);
    return true;
  }

 private:
  static constexpr size_t kKnown = 4096;
  struct Known {
    int64_t key = 0;
    int32_t id = -1;
  };

  const std::vector<ColumnCells>& columns_;  // in the order of their roles
  std::vector<Known> known_;
};

}  // namespace offpath::bindings
