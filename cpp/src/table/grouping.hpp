// Rows into tracks by a counting sort: each row moves once, and rows keep their order in a track.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>

namespace offpath::table {

// Row i belongs at `next[track[i]]++`.
inline void claim_slots(std::span<const int32_t> track, std::span<int64_t> next, int64_t* slots) {
  for (const size_t owner : track) {
    if (owner >= next.size()) throw std::out_of_range("no such track");
    *slots++ = next[owner]++;
  }
}

// The rows with each track sorted by time, or none if they are so already. Rows with equal times
// stay in their order.
inline std::vector<int64_t> time_order(std::span<const int64_t> offsets, const double* t) {
  std::vector<int64_t> order;
  for (size_t track = 0; track + 1 < offsets.size(); ++track) {
    const int64_t first = offsets[track], last = offsets[track + 1];
    if (std::is_sorted(t + first, t + last)) continue;
    if (order.empty()) {
      order.resize(offsets.back());
      std::iota(order.begin(), order.end(), 0);
    }
    std::stable_sort(order.data() + first, order.data() + last,
                     [t](int64_t a, int64_t b) { return t[a] < t[b]; });
  }
  return order;
}

}  // namespace offpath::table
