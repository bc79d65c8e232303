#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "saxpy.h"

namespace py = pybind11;

using Array = py::array_t<float, py::array::c_style>;

PYBIND11_MODULE(_core, module) {
  module.def("runtime_version", &runtime_version);
  module.def("device_count", &device_count);
  module.def(
      "saxpy",
      [](float a, Array x, Array y) {
        if (x.size() != y.size()) throw py::value_error("x and y differ in size");
        saxpy(a, x.data(), y.mutable_data(), x.size());
      },
      // A converted `y` would be a copy, and the result would be lost.
      py::arg("a"), py::arg("x"), py::arg("y").noconvert());
}
