cmake_minimum_required(VERSION 3.25)
project(hip-protobuf LANGUAGES CXX HIP)

find_package(Protobuf REQUIRED)

add_executable(saxpy main.cpp saxpy.hip job.proto)
protobuf_generate(TARGET saxpy)
target_compile_features(saxpy PRIVATE cxx_std_17)
target_include_directories(saxpy PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(saxpy PRIVATE protobuf::libprotobuf)

enable_testing()
add_test(NAME saxpy COMMAND saxpy)
if(COMMAND kitpin_add_audit_test)
  kitpin_add_audit_test()
endif()
