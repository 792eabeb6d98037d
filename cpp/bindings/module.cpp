#include <pybind11/pybind11.h>

namespace offpath::bindings {

void bind_dispatch(pybind11::module_& module);

}  // namespace offpath::bindings

PYBIND11_MODULE(_core, module) {
  using namespace offpath::bindings;
  bind_dispatch(module);
}
