#include <pybind11/stl.h>

#include <utility>

#include "columns.hpp"
#include "stream/csv_watch.hpp"

namespace offpath::bindings {
namespace {

using namespace py::literals;
using Mapping = std::map<std::string, std::string>;

// Gathers rows as columns. A new header may turn points into boxes, which starts a new batch.
class BoundParser final : RowListener {
 public:
  explicit BoundParser(StreamSettings settings) : parser(std::move(settings), *this) {}

  py::tuple take() {
    close_batch();
    return py::make_tuple(std::exchange(batches_, py::list()),
                          std::exchange(problems_, py::list()));
  }

  RowParser parser;

 private:
  // Neighbouring rows mostly share a camera and a class, and then share one Python string.
  struct Texts {
    void append(std::string_view text) {
      if (text != latest) shared = py::str(latest = text);
      all.append(shared);
    }
    py::list all;
    std::string latest;
    py::str shared;
  };

  void on_row(const StreamRow& row) override {
    if (row.box != boxes_ || row.frame_number != frame_numbers_) close_batch();
    boxes_ = row.box, frame_numbers_ = row.frame_number;
    ids_.append(row.id), cameras_.append(row.camera), classes_.append(row.object_class);
    times_.push_back(row.time);
    places_.insert(places_.end(), row.place, row.place + (row.box ? 4 : 2));
  }

  void on_malformed(uint64_t line, const std::string& problem) override {
    problems_.append(py::make_tuple(line, problem));
  }

  void close_batch() {
    if (times_.empty()) return;
    const size_t rows = times_.size();
    batches_.append(py::dict(
        "track_id"_a = std::exchange(ids_.all, py::list()),
        "camera"_a = std::exchange(cameras_.all, py::list()),
        "object_class"_a = std::exchange(classes_.all, py::list()),
        "t"_a = py::array_t<double>(rows, times_.data()), "frame_numbers"_a = frame_numbers_,
        "places"_a = py::array_t<double>({rows, places_.size() / rows}, places_.data())));
    times_.clear(), places_.clear();
  }

  py::list batches_, problems_;
  Texts ids_, cameras_, classes_;
  std::vector<double> times_, places_;
  bool boxes_ = false, frame_numbers_ = false;
};

void bind_parser(py::module_& module) {
  py::class_<BoundParser>(module, "RowParser")
      .def(py::init([](const Model* model, const Mapping& columns, bool frames_first) {
             StreamSettings settings;
             if (model) settings = StreamSettings(model->file->root());
             for (const auto& [role, name] : columns) settings.columns[role] = name;
             settings.frames_first = frames_first;
             return std::make_unique<BoundParser>(std::move(settings));
           }),
           "model"_a = py::none(), "columns"_a = Mapping(), "frames_first"_a = false)
      .def("feed",
           [](BoundParser& self, std::string_view bytes) {
             self.parser.feed(bytes);
             return self.take();
           })
      .def("finish",
           [](BoundParser& self) {
             self.parser.finish();
             return self.take();
           })
      .def_property_readonly("untracked", [](BoundParser& self) { return self.parser.untracked; });
}

void bind_watch(py::module_& module) {
  const auto unlocked = py::call_guard<py::gil_scoped_release>();
  py::class_<CsvWatch>(module, "CsvWatch")
      .def(py::init([](std::shared_ptr<Model> model, double rate, double timeout, size_t tracks,
                       std::string camera, double fps, Mapping columns,
                       std::vector<std::string> classes) {
             return std::make_unique<CsvWatch>(
                 model, WatchOptions{{rate, timeout, tracks}, camera, fps, {}, columns, classes});
           }),
           "model"_a, py::kw_only(), "false_alarm_rate"_a = 0.0, "timeout"_a = 0.0,
           "max_tracks"_a = MonitorOptions().most_tracks, "camera"_a = "", "fps"_a = 0.0,
           "columns"_a = Mapping(), "object_classes"_a = py::tuple())
      .def("feed", &CsvWatch::feed, unlocked)
      .def("wait", &CsvWatch::wait, unlocked)
      .def("flush", &CsvWatch::flush, unlocked)
      .def("finish", &CsvWatch::finish, unlocked)
      .def("take_events",
           [](CsvWatch& self) {
             const py::bytes lines(self.events);
             self.events.clear();
             return lines;
           })
      .def("take_notes",
           [](CsvWatch& self) {
             return py::str(std::exchange(self.notes, {})).attr("splitlines")();
           })
      .def("counters", [](const CsvWatch& self) {
        py::dict counters = dict_of(self.counters());
        counters["malformed"] = self.malformed();
        counters["skipped"] = self.skipped();
        return counters;
      });
}

}  // namespace

void bind_stream(py::module_& module) {
  bind_parser(module);
  bind_watch(module);
  py::class_<StreamClock>(module, "StreamClock")
      .def(py::init<std::string_view, double>())
      .def("hear", &StreamClock::hear)
      .def("in_silence", &StreamClock::in_silence);
  module.def("units_in_a_second", &units_in_a_second);
}

}  // namespace offpath::bindings
