// Rows into tracks by a counting sort: each row moves once, and rows keep their order in a track.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

namespace offpath::table {

// Puts row i at `next[track[i]]++` of `times` and `xy`.
inline void scatter_rows(std::span<const int32_t> track, const double* t, const double* x,
                         const double* y, std::span<int64_t> next, std::span<double> times,
                         double* xy) {
  for (size_t row = 0; row < track.size(); ++row) {
    if (size_t(track[row]) >= next.size()) throw std::out_of_range("no such track");
    const size_t to = next[track[row]]++;
    if (to >= times.size()) throw std::out_of_range("more rows than were counted");
    times[to] = t[row], xy[2 * to] = x[row], xy[2 * to + 1] = y[row];
  }
}

// Sorts each track by time. Rows with equal times stay in their order.
inline void sort_tracks(std::span<const int64_t> offsets, double* t, double* xy) {
  std::vector<std::array<double, 3>> rows;
  for (size_t track = 0; track + 1 < offsets.size(); ++track) {
    const int64_t first = offsets[track], last = offsets[track + 1];
    if (std::is_sorted(t + first, t + last)) continue;
    rows.clear();
    for (int64_t i = first; i < last; ++i) rows.push_back({t[i], xy[2 * i], xy[2 * i + 1]});
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row[0]; });
    for (int64_t i = first; const auto& row : rows) {
      t[i] = row[0], xy[2 * i] = row[1], xy[2 * i + 1] = row[2], ++i;
    }
  }
}

}  // namespace offpath::table
