#include "cells.hpp"

#include <charconv>

namespace offpath::bindings {

template <class T>
const T* ColumnCells::keep(const py::handle& array) {
  const In<T> converted(py::reinterpret_borrow<py::object>(array));
  require_shape(converted, "a column", {-1});
  size_ = converted.size();
  kept_.push_back(converted);
  return converted.data();
}

ColumnCells::ColumnCells(const py::handle& column, bool names) : names_(names), kind_('O') {
  if (py::isinstance<py::array>(column)) {
    kind_ = py::reinterpret_borrow<py::array>(column).dtype().kind();
  } else if (PyTuple_Check(column.ptr()) && !PyTuple_CheckExact(column.ptr())) {
    kind_ = py::hasattr(column, "codes") ? 'C' : py::hasattr(column, "odd") ? 'P' : 'O';
  }
  if (kind_ == 'f') {
    data_ = keep<double>(column);
  } else if (kind_ == 'i') {
    data_ = keep<int64_t>(column);
  } else if (kind_ == 'u') {
    data_ = keep<uint64_t>(column);
  } else if ((kind_ == 'M' || kind_ == 'm') && !names) {
    data_ =
        keep<int64_t>(column.attr("astype")(kind_ == 'M' ? "M8[us]" : "m8[us]").attr("view")("i8"));
  } else if (kind_ == 'C' || kind_ == 'P') {
    const py::object coded =
        kind_ == 'C' ? py::reinterpret_borrow<py::object>(column) : py::object(column.attr("odd"));
    objects_ = py::list(coded.attr("texts"));
    codes_ = keep<int32_t>(coded.attr("codes"));
    if (kind_ == 'C') return;
    const size_t codes = size_;
    odd_rows_ = keep<int64_t>(column.attr("odd_rows"));
    odd_count_ = std::min(codes, size_);
    data_ = keep<double>(column.attr("numbers"));
  } else {
    kind_ = 'O';
    objects_ = py::reinterpret_steal<py::object>(
        PySequence_Fast(column.ptr(), "a column must be a sequence"));
    if (!objects_) throw py::error_already_set();
    size_ = PySequence_Fast_GET_SIZE(objects_.ptr());
  }
}

Cell ColumnCells::operator[](size_t row) {
  switch (kind_) {
    case 'P':
      while (next_odd_ < odd_count_ && size_t(odd_rows_[next_odd_]) < row) ++next_odd_;
      if (next_odd_ < odd_count_ && size_t(odd_rows_[next_odd_]) == row) return of_code(next_odd_);
      [[fallthrough]];
    case 'f':
      return of_number(static_cast<const double*>(data_)[row]);
    case 'i':
      return of_integer(static_cast<const int64_t*>(data_)[row]);
    case 'u':
      return of_integer(static_cast<const uint64_t*>(data_)[row]);
    case 'C':
      return of_code(row);
    case 'O':
      return of_object(PySequence_Fast_GET_ITEM(objects_.ptr(), row));
  }
  const int64_t microseconds = static_cast<const int64_t*>(data_)[row];
  if (microseconds == INT64_MIN) return {};  // NaT
  return {.kind = kind_ == 'M' ? Cell::kLocalTime : Cell::kSeconds, .microseconds = microseconds};
}

Cell ColumnCells::of_code(size_t index) {
  PyObject* const text = PyList_GetItem(objects_.ptr(), codes_[index]);
  if (!text) throw py::error_already_set();
  return of_object(text);
}

template <class Integer>
Cell ColumnCells::of_integer(Integer number) {
  if (!names_) return {.kind = Cell::kNumber, .number = double(number)};
  spelling_.resize(24);
  char* const start = spelling_.data();
  return {.text = {start, std::to_chars(start, start + 24, number).ptr}};
}

// A gap makes floats of a pandas column of ids.
Cell ColumnCells::of_number(double number) {
  if (!names_) return {.kind = Cell::kNumber, .number = number};
  if (std::isnan(number)) return {};
  const bool whole = std::isfinite(number) && number == std::trunc(number);
  if (whole && std::abs(number) < 9e18) return of_integer(int64_t(number));
  const py::float_ value(number);
  spelling_ = py::str(whole ? py::object(py::int_(value)) : py::object(value));
  return {.text = spelling_};
}

Cell ColumnCells::of_object(PyObject* object) {
  if (PyUnicode_Check(object)) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(object, &size);
    if (!text) throw py::error_already_set();
    return {.text = {text, size_t(size)}};
  }
  if (PyFloat_Check(object)) return of_number(PyFloat_AS_DOUBLE(object));
  if (object == Py_None) return {};
  if (PyBool_Check(object)) return {.text = object == Py_True ? "true" : "false"};
  if (PyBytes_Check(object)) return {.text = py::handle(object).cast<std::string_view>()};
  if (PyLong_Check(object)) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return of_integer(number);
  }
  const std::string_view type = Py_TYPE(object)->tp_name;
  if (type.starts_with("numpy.float")) return of_number(PyFloat_AsDouble(object));
  if (type.starts_with("numpy.bool"))
    return of_object(PyObject_IsTrue(object) ? Py_True : Py_False);
  spelling_ = py::str(object);
  return {.text = spelling_};
}

}  // namespace offpath::bindings
