// Rows gathered as the columns of offpath.io.points.Points.
#pragma once

#include "arrays.hpp"
#include "rows/codebook.hpp"
#include "rows/row_reader.hpp"

namespace offpath::bindings {

class PointTable {
 public:
  size_t size() const { return t_.size(); }

  void add(const TableRow& row) {
    const size_t at = size();
    t_.push_back(row.t);
    ids_.codes.push_back(ids_.book.code(row.id));
    add_numbers(xy_, at, {row.position.x, row.position.y});
    add_numbers(boxes_, at, {row.box.left, row.box.top, row.box.right, row.box.bottom});
    add_numbers(confidence_, at, {row.confidence});
    add_numbers(clock_, at, {row.clock});
    classes_.add(at, row.object_class);
    cameras_.add(at, row.camera);
    labels_.add(at, row.label);
    truths_.add(at, row.truth);
  }

  // Empties the table. A column that no row filled is None. If texts are to `keep_codes`, the next
  // table's lists of them are these same lists, grown.
  py::dict take(const py::object& coded, bool keep_codes) {
    using namespace py::literals;
    const size_t rows = size();
    const auto names = [&](Names& column) {
      return column.take(coded, keep_codes, &column != &ids_);
    };
    return py::dict(
        "ids"_a = names(ids_), "t"_a = take_numbers(t_, rows), "xy"_a = take_numbers(xy_, rows),
        "boxes"_a = take_numbers(boxes_, rows), "confidence"_a = take_numbers(confidence_, rows),
        "clock"_a = take_numbers(clock_, rows), "classes"_a = names(classes_),
        "cameras"_a = names(cameras_), "labels"_a = names(labels_), "truths"_a = names(truths_));
  }

 private:
  struct Names {
    void add(size_t at, std::string_view text) {
      if (codes.empty() && text.empty()) return;
      if (codes.size() < at) codes.resize(at, book.code(""));
      codes.push_back(book.code(text));
    }

    // An accent is one character or two, depending on the system that wrote it.
    py::object take(const py::object& coded, bool keep_codes, bool composed) {
      if (codes.empty()) return py::none();
      for (size_t code = texts.size(); code < book.size(); ++code) {
        py::object text = py::str(book[code]);
        if (composed && !PyUnicode_IS_ASCII(text.ptr()))
          text = py::module_::import("unicodedata").attr("normalize")("NFC", text);
        texts.append(text);
      }
      const py::object column = coded(py::array_t<int32_t>(codes.size(), codes.data()), texts);
      codes.clear();
      if (!keep_codes) {
        book = {};
        texts = py::list();
      }
      return column;
    }

    std::vector<int32_t> codes;
    Codebook book;
    py::list texts;
  };

  // A column stays empty until a row fills it.
  template <size_t Width>
  static void add_numbers(std::vector<double>& column, size_t at, const double (&values)[Width]) {
    if (column.empty() && std::isnan(values[0])) return;
    if (column.size() < at * Width) column.resize(at * Width, kNone);
    for (const double value : values) column.push_back(value);
  }

  static py::object take_numbers(std::vector<double>& column, size_t rows) {
    if (column.empty()) return py::none();
    const size_t width = column.size() / rows;
    const auto array = width == 1 ? py::array_t<double>(rows, column.data())
                                  : py::array_t<double>({rows, width}, column.data());
    column.clear();
    return array;
  }

  std::vector<double> t_, xy_, boxes_, confidence_, clock_;
  Names ids_, classes_, cameras_, labels_, truths_;
};

}  // namespace offpath::bindings
