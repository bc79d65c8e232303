cmake_minimum_required(VERSION 3.25)
project(container LANGUAGES CXX HIP)

find_package(Protobuf REQUIRED)

add_executable(report main.cpp wavefront.hip)
target_link_libraries(report PRIVATE protobuf::libprotobuf)

install(TARGETS report)
kitpin_install_runtime(TARGETS report)
