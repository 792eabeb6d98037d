#include "monitor/replay.hpp"

#include "columns.hpp"

namespace offpath::bindings {
namespace {

std::vector<Piece> play(const Model& model, const py::object& tracks,
                        const ReplayOptions& options) {
  const In<double> t(tracks.attr("t")), xy(tracks.attr("xy"));
  const In<int64_t> offsets(tracks.attr("offsets"));
  require_shape(t, "t", {-1});
  require_shape(xy, "xy", {t.shape(0), 2});
  require_offsets(offsets, t.shape(0));
  const Recording recording{std::span(offsets.data(), offsets.size()), t.data(), xy.data(),
                            [&](size_t index) {
                              const py::gil_scoped_acquire gil;
                              return std::string(py::str(tracks.attr("ids")[py::int_(index)]));
                            }};
  const py::gil_scoped_release unlocked;
  return replay(model, recording, options);
}

// One member of every piece, end to end, as an array of T.
template <class T, class Item>
py::array_t<T> joined(const std::vector<Piece>& pieces, std::vector<Item> Piece::* member) {
  size_t items = 0;
  for (const Piece& piece : pieces) items += (piece.*member).size();
  py::array_t<T> out(items * sizeof(Item) / sizeof(T));
  auto* to = reinterpret_cast<Item*>(out.mutable_data());
  for (const Piece& piece : pieces) to = std::ranges::copy(piece.*member, to).out;
  return out;
}

template <class Get>
py::array_t<int64_t> of_each(const std::vector<Piece>& pieces, Get&& get) {
  py::array_t<int64_t> out(pieces.size());
  std::ranges::transform(pieces, out.mutable_data(), get);
  return out;
}

py::dict score(const Model& model, const py::object& tracks, double rate, size_t jobs) {
  const std::vector<Piece> pieces = play(model, tracks, {.false_alarm_rate = rate, .jobs = jobs});
  // Of pieces that score alike, or that nothing scores, the longest speaks for the track.
  const auto rank = [](const Summary& s) {
    return std::pair(std::isnan(s.score) ? 0 : s.score, s.end_t - s.start_t);
  };
  static const Summary kEmpty;
  std::vector<const Summary*> worst(py::len(tracks), &kEmpty);
  for (const Piece& piece : pieces) {
    const Summary*& held = worst.at(piece.track);
    if (held == &kEmpty || rank(piece.summary) > rank(*held)) held = &piece.summary;
  }
  return columns_of(model, worst.size(), [&](size_t row) -> const Summary& { return *worst[row]; });
}

py::tuple peaks(const Model& model, const py::object& tracks, size_t jobs) {
  const std::vector<Piece> pieces = play(model, tracks, {.jobs = jobs, .peaks = true});
  return py::make_tuple(of_each(pieces, &Piece::track), joined<float>(pieces, &Piece::peaks));
}

py::tuple trace(const Model& model, const py::object& tracks, size_t jobs, bool every_point) {
  const std::vector<Piece> pieces =
      play(model, tracks, {.jobs = jobs, .trace = true, .every_point = every_point});
  return py::make_tuple(of_each(pieces, &Piece::track),
                        of_each(pieces, [](const Piece& p) { return p.ticks.size(); }),
                        joined<uint8_t>(pieces, &Piece::ticks),
                        joined<double>(pieces, &Piece::times),
                        joined<float>(pieces, &Piece::evidence));
}

// The least score that alerts. P-values only fall as scores rise.
double threshold(const Model& model) {
  double low = 0, high = kRuleScore;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (model.fusion.value().p_value(middle) <= model.false_alarm_rate ? high : low) = middle;
  }
  return high;
}

// The pieces that alerted: their rows of a scores table, their alerts, and their ticks.
py::dict explain(const Model& model, const py::object& tracks, size_t jobs) {
  const std::vector<Piece> pieces = play(model, tracks, {.jobs = jobs, .explain = true});
  std::vector<Summary> alerts;
  for (const Piece& piece : pieces) std::ranges::copy(piece.alerts, std::back_inserter(alerts));
  py::dict out;
  out["track"] = of_each(pieces, &Piece::track);
  out["pieces"] = columns_of(model, pieces.size(),
                             [&](size_t row) -> const Summary& { return pieces[row].summary; });
  out["alert_counts"] = of_each(pieces, [](const Piece& p) { return p.alerts.size(); });
  out["alerts"] =
      columns_of(model, alerts.size(), [&](size_t row) -> const Summary& { return alerts[row]; });
  out["tick_counts"] = of_each(pieces, [](const Piece& p) { return p.times.size(); });
  out["t"] = joined<double>(pieces, &Piece::times);
  out["weighed"] = joined<float>(pieces, &Piece::weighed);
  return out;
}

}  // namespace

void bind_replay(py::module_& module) {
  module.def("score", score);
  module.def("peaks", peaks);
  module.def("trace", trace);
  module.def("explain", explain);
  module.def("threshold", threshold);
}

}  // namespace offpath::bindings
