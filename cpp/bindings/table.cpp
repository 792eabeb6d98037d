#include <pybind11/stl.h>

#include "arrays.hpp"
#include "stream/layout.hpp"
#include "stream/numerals.hpp"
#include "table/cells.hpp"
#include "table/grouping.hpp"
#include "table/splitter.hpp"

namespace offpath::bindings {
namespace {

using namespace table;

template <class T>
using InOut = py::array_t<T, py::array::c_style>;

template <class T>
py::array_t<T> copied(const std::vector<T>& values) {
  return py::array_t<T>(py::ssize_t(values.size()), values.data());
}

py::list texts_from(const Splitter& splitter, size_t column, size_t first) {
  const Codebook& texts = splitter.columns.at(column).texts;
  py::list found;
  for (size_t code = first; code < texts.size(); ++code) found.append(py::str(texts[code]));
  return found;
}

// Each row is before[0], a cell, before[1], a cell, ..., `after`. For JSON, text comes encoded.
py::bytes format_rows(const std::vector<py::array>& columns, const std::vector<std::string>& before,
                      const std::string& after, bool json) {
  if (columns.empty() || before.size() != columns.size()) {
    throw py::value_error("give one or more columns, and a prefix for each");
  }
  const py::ssize_t rows = columns[0].size();
  std::string kinds, out;
  for (const py::array& column : columns) {
    require_shape(column, "a column", {rows});
    kinds += column.dtype().kind();
    const bool wide = (kinds.back() == 'f' || kinds.back() == 'i') && column.itemsize() == 8;
    if (!wide && kinds.back() != 'b' && kinds.back() != 'O') {
      throw py::type_error("a column must hold float64, int64, bool or str");
    }
  }
  for (py::ssize_t row = 0; row < rows; ++row) {
    for (size_t at = 0; at < columns.size(); ++at) {
      out += before[at];
      const void* cell =
          static_cast<const char*>(columns[at].data()) + row * *columns[at].strides();
      if (kinds[at] == 'b') {
        out += *static_cast<const bool*>(cell) ? "true" : "false";
      } else if (kinds[at] == 'i') {
        append_integer(out, *static_cast<const int64_t*>(cell));
      } else if (kinds[at] == 'f') {
        const double value = *static_cast<const double*>(cell);
        if (json && !std::isfinite(value)) {
          out += "null";
        } else if (!std::isnan(value)) {
          append_number(out, value);
        }
      } else {
        py::ssize_t size;
        const char* text = PyUnicode_AsUTF8AndSize(*static_cast<PyObject* const*>(cell), &size);
        if (!text) throw py::error_already_set();
        json ? void(out.append(text, size)) : append_csv_text(out, {text, size_t(size)});
      }
    }
    out += after;
  }
  return out;
}

void bind_layout(py::module_& module) {
  using Names = std::vector<std::string_view>;
  using Mapping = decltype(StreamSettings::columns);
  py::class_<Layout>(module, "ColumnLayout")
      .def(py::init([](const std::vector<std::string>& names, Mapping mapping, bool geographic,
                       bool frames_first) {
        StreamSettings settings;
        settings.columns = std::move(mapping), settings.geographic = geographic;
        settings.frames_first = frames_first;
        return Layout(Names(names.begin(), names.end()), settings);
      }))
      .def_property_readonly("found",
                             [](const Layout& self) {
                               std::map<std::string_view, std::string> found;
                               for (int role = 0; role < kRoles; ++role) {
                                 if (self.has(ColumnRole(role)))
                                   found[kRoleNames[role]] = self.names[self.column[role]];
                               }
                               return found;
                             })
      .def_property_readonly("mapped",
                             [](const Layout& self) {
                               Names roles;
                               for (int role = 0; role < kRoles; ++role) {
                                 if (self.mapped[role]) roles.push_back(kRoleNames[role]);
                               }
                               return roles;
                             })
      .def_property_readonly("position",
                             [](const Layout& self) {
                               Names roles;
                               for (auto role : self.position) roles.push_back(kRoleNames[role]);
                               return roles;
                             })
      .def_property_readonly("time", [](const Layout& self) { return kRoleNames[self.time]; })
      .def_readonly("problem", &Layout::problem)
      .def_readonly("per_second", &Layout::per_second)
      .def_readonly("lists_untracked", &Layout::lists_untracked);
  module.def("unit_in", &unit_in);
  module.def("read_number", &read_number);
  module.def("is_untracked", &is_untracked);
}

}  // namespace

void bind_table(py::module_& module) {
  bind_layout(module);
  py::class_<Splitter>(module, "Splitter")
      .def(py::init<char, char, std::string_view, int64_t>())
      .def("split", &Splitter::split, py::call_guard<py::gil_scoped_release>())
      .def("split_records", &Splitter::split_records, py::call_guard<py::gil_scoped_release>())
      .def_property_readonly("next_line", &Splitter::next_line)
      .def("lines", [](const Splitter& self) { return copied(self.lines); })
      .def("cells",
           [](const Splitter& self, size_t index) {
             const Column& column = self.columns.at(index);
             return py::make_tuple(copied(column.numbers), copied(column.odd_rows),
                                   copied(column.codes));
           })
      .def("texts", &texts_from);

  module.def(
      "scatter_rows",
      [](In<int32_t> track, In<double> t, In<double> x, In<double> y, InOut<int64_t> next,
         InOut<double> times, InOut<double> xy) {
        require_shape(track, "track", {-1});
        for (const auto& column : {t, x, y}) require_shape(column, "a column", {track.size()});
        require_shape(xy, "xy", {times.size(), 2});
        const std::span slots(next.mutable_data(), next.size());
        const std::span sorted(times.mutable_data(), times.size());
        double* points = xy.mutable_data();
        const py::gil_scoped_release release;
        scatter_rows({track.data(), size_t(track.size())}, t.data(), x.data(), y.data(), slots,
                     sorted, points);
      },
      py::arg("track"), py::arg("t"), py::arg("x"), py::arg("y"), py::arg("next").noconvert(),
      py::arg("times").noconvert(), py::arg("xy").noconvert());

  module.def(
      "sort_tracks",
      [](In<int64_t> offsets, InOut<double> t, InOut<double> xy) {
        require_offsets(offsets, t.size());
        require_shape(xy, "xy", {t.size(), 2});
        double *times = t.mutable_data(), *points = xy.mutable_data();
        const py::gil_scoped_release release;
        sort_tracks({offsets.data(), size_t(offsets.size())}, times, points);
      },
      py::arg("offsets"), py::arg("t").noconvert(), py::arg("xy").noconvert());

  module.def("format_rows", &format_rows);
}

}  // namespace offpath::bindings
