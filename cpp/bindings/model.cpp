#include "arrays.hpp"
#include "error.hpp"
#include "python_plugins.hpp"

namespace offpath::bindings {
namespace {

void raise(const char* type, const std::exception& error) {
  const std::string_view text = error.what();
  const auto message =
      py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
  py::set_error(py::module_::import("offpath.errors").attr(type), message);
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ModelError& error) {
    raise("ModelError", error);
  } catch (const PluginError& error) {
    raise("PluginError", error);
  } catch (const InputError& error) {
    raise("InputError", error);
  }
}

// The score that each row of channel peaks comes to.
py::array_t<double> fuse(const ModelFile& file, const In<float>& peaks) {
  const Fusion fusion(file.root().child("fusion"));
  require_shape(peaks, "peaks", {-1, py::ssize_t(fusion.channels())});
  py::array_t<double> scores(peaks.shape(0));
  std::vector<float> surprises(fusion.channels());
  for (py::ssize_t row = 0; row < peaks.shape(0); ++row) {
    for (size_t c = 0; c < surprises.size(); ++c)
      surprises[c] = fusion.surprise(c, *peaks.data(row, c));
    *scores.mutable_data(row) = fusion.score(surprises.data());
  }
  return scores;
}

py::array_t<double> p_values(const ModelFile& file, const In<double>& scores) {
  const Fusion fusion(file.root().child("fusion"));
  py::array_t<double> shares(scores.size());
  std::transform(scores.data(), scores.data() + scores.size(), shares.mutable_data(),
                 [&](double score) { return fusion.p_value(score); });
  return shares;
}

}  // namespace

void bind_model(py::module_& module) {
  py::register_local_exception_translator(translate);
  module.attr("FORMAT_VERSION") = kFormatVersion;
  module.attr("LARGEST_MODEL") = kLargestModel;

  py::class_<ModelFile, std::shared_ptr<ModelFile>>(module, "ModelFile")
      .def(py::init<std::string_view>())
      .def_static("seal",
                  [](std::string bytes) {
                    ModelFile::seal(bytes);
                    return py::bytes(bytes);
                  })
      .def_property_readonly("version", &ModelFile::version)
      .def("document_json", &ModelFile::document_json)
      .def("fuse", fuse)
      .def("p_values", p_values);

  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def(py::init([](std::shared_ptr<ModelFile> file, py::object bind) {
        return std::make_shared<Model>(file, PythonPlugins(bind));
      }));
}

}  // namespace offpath::bindings
