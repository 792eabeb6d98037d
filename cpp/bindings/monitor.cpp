#include "monitor/monitor.hpp"

#include "columns.hpp"
#include "monitor/numbered_ids.hpp"
#include "stream/json_lines.hpp"

namespace offpath::bindings {
namespace {

// Track ids as text: an array of 64-bit integers, or a list of str. The views last until the next
// call, and while the list does.
class IdReader {
 public:
  std::span<const std::string_view> read(const py::object& ids) {
    views_.clear();
    if (py::isinstance<py::list>(ids)) {
      for (py::handle id : ids) views_.push_back(id.cast<std::string_view>());
    } else if (py::array(ids).dtype().kind() == 'u') {
      spell(In<uint64_t>(ids));
    } else {
      spell(In<int64_t>(ids));
    }
    return views_;
  }

 private:
  template <class Integer>
  void spell(const In<Integer>& ids) {
    numbered_.reset(ids.size());
    for (const Integer id : std::span(ids.data(), ids.size()))
      views_.push_back(numbered_.spell(id));
  }

  NumberedIds numbered_;
  std::vector<std::string_view> views_;
};

struct BoundMonitor {
  BoundMonitor(std::shared_ptr<Model> model, double rate, double timeout, size_t most_tracks,
               bool survive_faults)
      : monitor(std::move(model), {rate, timeout, most_tracks, survive_faults}) {}

  // `t` is one time for all rows or one for each; `places` has points or boxes. Returns how
  // many events wait to be taken.
  size_t update(const In<double>& t, const py::object& ids, const In<double>& places) {
    const auto names = reader.read(ids);
    const auto count = py::ssize_t(names.size());
    const bool boxes = places.ndim() == 2 && places.shape(1) == 4;
    if (count || places.size()) require_shape(places, "xy", {count, boxes ? 4 : 2});
    if (t.ndim()) require_shape(t, "t", {count});
    const CoordinateFrame& frame = monitor.model().frame;
    const auto time_at = [times = t.data(), stride = t.ndim()](py::ssize_t i) {
      return times[i * stride];
    };
    rows.clear();
    const double* p = places.data();
    for (py::ssize_t i = 0; i < count; ++i, p += boxes ? 4 : 2) {
      if (boxes && names[i] == "-1") continue;  // a box that the tracker has not confirmed
      rows.push_back(
          {names[i], time_at(i),
           boxes ? anchor_point(p[0], p[1], p[2], p[3], frame.anchor) : Position{p[0], p[1]}});
    }
    const double now = t.ndim() ? kNever : time_at(0);
    const py::gil_scoped_release unlocked;
    monitor.update(rows);
    if (rows.empty() && std::isfinite(now)) monitor.expire(now);
    return monitor.events().size();
  }

  py::list take_events(const py::object& event_type, std::string_view camera) {
    py::list events;
    Fields fields(monitor.model());
    for (const Event& event : monitor.events()) {
      py::object entry = event_type();
      fields.of_event(event, camera, [&]<class T>(const char* name, T value) {
        bool none = false;
        if constexpr (std::is_same_v<T, double>) none = std::isnan(value);
        if constexpr (std::is_same_v<T, std::string_view>) none = value.empty();
        entry[name] = none ? py::none() : py::cast(value);
      });
      events.append(entry);
    }
    monitor.clear_events();
    return events;
  }

  py::bytes take_json_lines(std::string_view camera) {
    std::string lines;
    JsonLines writer(monitor.model());
    for (const Event& event : monitor.events()) writer.append(event, camera, lines);
    monitor.clear_events();
    return lines;
  }

  py::tuple status() {
    const Monitor::Status live = monitor.status();
    py::list ids;
    for (std::string_view id : live.ids) ids.append(id);
    const auto summary_at = [&](size_t row) -> const Summary& { return live.summaries[row]; };
    return py::make_tuple(ids, columns_of(monitor.model(), live.ids.size(), summary_at),
                          py::array_t<float>({live.ids.size(), monitor.model().classes.size()},
                                             live.probabilities.data()));
  }

  py::dict counters() const { return dict_of(monitor.counters()); }

  Monitor monitor;
  IdReader reader;
  std::vector<Row> rows;
};

}  // namespace

void bind_monitor(py::module_& module) {
  py::class_<BoundMonitor>(module, "Monitor")
      .def(py::init<std::shared_ptr<Model>, double, double, size_t, bool>())
      .def("update", &BoundMonitor::update)
      .def("end", [](BoundMonitor& self,
                     const py::object& ids) { self.monitor.end(self.reader.read(ids)); })
      .def("expire", [](BoundMonitor& self, double now) { self.monitor.expire(now); })
      .def("flush", [](BoundMonitor& self) { self.monitor.flush(); })
      .def("take_events", &BoundMonitor::take_events)
      .def("take_json_lines", &BoundMonitor::take_json_lines)
      .def("status", &BoundMonitor::status)
      .def("counters", &BoundMonitor::counters)
      .def_property(
          "false_alarm_rate", [](BoundMonitor& self) { return self.monitor.false_alarm_rate(); },
          [](BoundMonitor& self, double rate) { self.monitor.set_false_alarm_rate(rate); });
}

}  // namespace offpath::bindings
