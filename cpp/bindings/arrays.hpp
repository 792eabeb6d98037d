// NumPy arrays at the boundary: checked here, so that the core sees only pointers and sizes.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <span>
#include <string>

namespace offpath::bindings {

namespace py = pybind11;

template <class T>
using In = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Raises ValueError unless the array has these extents; -1 accepts any.
inline void require_shape(const py::array& array, const char* name,
                          std::initializer_list<py::ssize_t> shape) {
  const auto fits = [](py::ssize_t want, py::ssize_t got) { return want < 0 || want == got; };
  if (std::ranges::equal(shape, std::span(array.shape(), array.ndim()), fits)) return;
  std::string wanted;
  for (auto extent : shape) {
    wanted += (wanted.empty() ? "" : ", ") + (extent < 0 ? "n" : std::to_string(extent));
  }
  throw py::value_error(std::string(name) + " has shape " +
                        std::string(py::str(array.attr("shape"))) + ", not (" + wanted + ")");
}

// Raises ValueError unless offsets rise from 0 to `rows`. Returns the number of tracks.
inline size_t require_offsets(const In<int64_t>& offsets, py::ssize_t rows) {
  require_shape(offsets, "offsets", {-1});
  const std::span all(offsets.data(), offsets.size());
  if (all.empty() || all.front() != 0 || all.back() != rows || !std::ranges::is_sorted(all)) {
    throw py::value_error("offsets must rise from 0 to " + std::to_string(rows));
  }
  return all.size() - 1;
}

}  // namespace offpath::bindings
