#pragma once

#include <map>

#include "arrays.hpp"
#include "monitor/monitor.hpp"

namespace offpath::bindings {

// Summaries as the columns of a scores table. Equal texts share one Python string.
template <class Summaries>
py::dict columns_of(const Model& model, size_t rows, Summaries&& summary_at) {
  Fields fields(model);
  py::dict columns;
  std::vector<void*> data;
  fields.of_track(Summary(), [&]<class T>(const char* name, T) {
    const char* dtype = std::is_same_v<T, double> ? "f8" : std::is_same_v<T, bool> ? "?" : "O";
    py::array column{py::dtype(dtype), py::ssize_t(rows)};
    data.push_back(column.mutable_data());
    columns[name] = column;
  });
  std::map<std::string, py::str, std::less<>> texts;
  for (size_t row = 0; row < rows; ++row) {
    size_t column = 0;
    fields.of_track(summary_at(row), [&]<class T>(const char*, T value) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        auto known = texts.find(value);
        if (known == texts.end()) known = texts.emplace(value, py::str(value)).first;
        PyObject*& cell = static_cast<PyObject**>(data[column++])[row];
        Py_XSETREF(cell, known->second.inc_ref().ptr());
      } else {
        static_cast<T*>(data[column++])[row] = value;
      }
    });
  }
  return columns;
}

}  // namespace offpath::bindings
