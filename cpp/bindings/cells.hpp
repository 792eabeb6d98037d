// A column from Python, read as cells. This is the one place that knows how Python spells them.
#pragma once

#include "arrays.hpp"
#include "rows/row_reader.hpp"

namespace offpath::bindings {

// It takes an array of numbers, datetime64 or timedelta64; a `Coded` or a `Parsed` of
// offpath/io/rows.py; or a sequence of anything, in which None is an empty cell.
class ColumnCells {
 public:
  // With `names`, numbers become text: 7 and 7.0 are both "7", and NaN is empty.
  ColumnCells(const py::handle& column, bool names);

  size_t size() const { return size_; }
  // A text lasts as long as this object, unless it is `spelt()`: then only until the next call.
  Cell operator[](size_t row);
  bool spelt(const Cell& cell) const { return cell.text.data() == spelling_.data(); }

 private:
  template <class T>
  const T* keep(const py::handle& array);
  Cell of_code(size_t index);
  Cell of_object(PyObject* object);
  Cell of_number(double number);
  template <class Integer>
  Cell of_integer(Integer number);

  bool names_;
  char kind_;  // NumPy's, or C for Coded and P for Parsed
  size_t size_ = 0, odd_count_ = 0, next_odd_ = 0;
  const void* data_ = nullptr;
  const int64_t* odd_rows_ = nullptr;
  const int32_t* codes_ = nullptr;
  py::object objects_;  // a list or a tuple
  std::vector<py::object> kept_;
  std::string spelling_;
};

}  // namespace offpath::bindings
