cmake_minimum_required(VERSION 3.25)
project(saxpy LANGUAGES CXX HIP)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS src/core.cpp src/saxpy.hip)
target_compile_features(_core PRIVATE cxx_std_17)
# The kit's C++ library is newer than that of manylinux_2_28, so the extension keeps the parts that it uses to itself.
target_link_options(_core PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections)
install(TARGETS _core DESTINATION saxpy COMPONENT extension)

if(COMMAND kitpin_install_runtime)
  kitpin_install_runtime(TARGETS _core DESTINATION saxpy/lib LICENSES saxpy/licenses COMPONENT runtime)
endif()
