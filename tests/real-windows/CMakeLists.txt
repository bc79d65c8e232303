# Built by .github/workflows/windows.yml. The minimum is older than policy CMP0091 on purpose.
cmake_minimum_required(VERSION 3.10)
project(real-windows CXX)

if(KITPIN_PROTOBUF_PREFIX)
  find_package(Protobuf REQUIRED)
  protobuf_generate_cpp(sources headers ../../examples/hip-protobuf/job.proto)
  add_executable(round-trip round-trip.cpp ${sources})
  target_include_directories(round-trip PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(round-trip protobuf::libprotobuf)
endif()

if(KITPIN_ROCM_PREFIX)
  enable_language(HIP)
  add_library(kernels SHARED ../../examples/hip-protobuf/saxpy.hip)
endif()
