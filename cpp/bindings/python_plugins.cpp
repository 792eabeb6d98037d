// Trampolines: each batch becomes one call of Python, on arrays that Python owns. States are copied
// back only if the call succeeds, so a plugin can neither spoil them nor keep a dangling view.
#include "python_plugins.hpp"

#include <cmath>
#include <cstring>

#include "arrays.hpp"
#include "error.hpp"
#include "model/native_plugins.hpp"

namespace offpath::bindings {
namespace {

class Method {
 public:
  Method(const py::object& bound, const char* name)
      : function_(bound.attr("methods").attr("get")(name)),
        state_(bound.attr("state")),
        tick_(bound.attr("tick")),
        result_(bound.attr("result")),
        width_(bound.attr("width").cast<py::ssize_t>()) {}

  size_t state_size() const { return state_.itemsize(); }
  size_t width() const { return width_; }

  // `check` sees each result before any state is changed, and may throw.
  template <class Out, class Check = void (*)(const Out&)>
  void operator()(const Batch& batch, Out* out, Check check = [](const Out&) {}) const {
    if (function_.is_none()) return;
    const py::gil_scoped_acquire gil;
    const auto tracks = py::ssize_t(batch.size);
    const size_t size = state_size(), out_bytes = out ? batch.size * width_ * sizeof(Out) : 0;
    py::array states(state_, tracks), ticks(tick_, tracks), results(result_, {tracks, width_});
    auto* packed = static_cast<char*>(states.mutable_data());
    for (size_t i = 0; i < batch.size; ++i) std::memcpy(packed + i * size, batch.states[i], size);
    auto* rows = static_cast<char*>(ticks.mutable_data());
    const size_t row_size = tick_.itemsize();  // each tick has its context after it, if asked for
    for (size_t i = 0; i < batch.size; ++i, rows += row_size) {
      std::memcpy(rows, batch.ticks + i, sizeof(Tick));
      if (row_size > sizeof(Tick))
        std::memcpy(rows + sizeof(Tick), batch.contexts + i, sizeof(Context));
    }
    if (out) std::memcpy(results.mutable_data(), out, out_bytes);

    const py::object complaint = function_(states, ticks, results);
    if (!complaint.is_none()) throw PluginError(complaint.cast<std::string>());
    const auto* returned = static_cast<const Out*>(results.data());
    std::for_each_n(returned, out_bytes / sizeof(Out), check);
    for (size_t i = 0; i < batch.size; ++i) std::memcpy(batch.states[i], packed + i * size, size);
    if (out) std::memcpy(out, returned, out_bytes);
  }

 private:
  py::object function_;
  py::dtype state_, tick_, result_;
  py::ssize_t width_;
};

struct PythonPreprocessor final : Preprocessor {
  explicit PythonPreprocessor(const py::object& bound) : apply_(bound, "apply") {}
  size_t state_size() const override { return apply_.state_size(); }
  void apply(const Batch& batch, Cleaned* out) const override { apply_(batch, out); }
  Method apply_;
};

struct PythonDetector final : Detector {
  PythonDetector(const py::object& bound, size_t findings)
      : start_(bound, "start"),
        advance_(bound, "advance"),
        end_(bound, "end"),
        findings_(findings) {}
  size_t state_size() const override { return advance_.state_size(); }
  size_t channels() const override { return advance_.width(); }
  void start(const Batch& batch, Evidence* out) const override { run(start_, batch, out); }
  void advance(const Batch& batch, Evidence* out) const override { run(advance_, batch, out); }
  void end(const Batch& batch, Evidence* out) const override { run(end_, batch, out); }

  void run(const Method& method, const Batch& batch, Evidence* out) const {
    method(batch, out, [this](const Evidence& evidence) {
      if (evidence.finding >= findings_)
        throw PluginError("returned a finding that is not among its " + std::to_string(findings_));
      for (float figure : evidence.figures) {
        if (!std::isfinite(figure)) throw PluginError("returned NaN or infinity as a figure");
      }
    });
  }

  Method start_, advance_, end_;
  size_t findings_;
};

struct PythonClassifier final : Classifier {
  explicit PythonClassifier(const py::object& bound)
      : start_(bound, "start"),
        advance_(bound, "advance"),
        end_(bound, "end"),
        probabilities_(bound, "probabilities") {}
  size_t state_size() const override { return advance_.state_size(); }
  size_t classes() const override { return advance_.width(); }
  void start(const Batch& batch) const override { start_(batch, kNothing); }
  void advance(const Batch& batch) const override { advance_(batch, kNothing); }
  void end(const Batch& batch) const override { end_(batch, kNothing); }
  void probabilities(const Batch& batch, float* out) const override { probabilities_(batch, out); }
  static constexpr float* kNothing = nullptr;
  Method start_, advance_, end_, probabilities_;
};

}  // namespace

std::unique_ptr<Preprocessor> PythonPlugins::preprocessor(const Part& entry) const {
  return std::make_unique<PythonPreprocessor>(bind_("preprocessor", entry.text("name")));
}

std::unique_ptr<Detector> PythonPlugins::detector(const Part& entry) const {
  if (entry.text("runtime") == "native") {
    NativePlugins native;
    const auto path = bind_("library", entry.text("name")).cast<std::string>();
    native.load(path);
    if (auto found = native.detector(entry)) return found;
    throw PluginError(path + " has no detector named \"" + entry.text("use") + "\".");
  }
  return std::make_unique<PythonDetector>(bind_("detector", entry.text("name")),
                                          entry.children("findings").size());
}

std::unique_ptr<Classifier> PythonPlugins::classifier(const Part& entry) const {
  return std::make_unique<PythonClassifier>(bind_("classifier", entry.text("name")));
}

}  // namespace offpath::bindings
