cmake_minimum_required(VERSION 3.25)
project(libraries LANGUAGES CXX HIP)

find_package(cJSON REQUIRED)
find_package(cxxopts REQUIRED)
find_package(osmpbf REQUIRED)
find_package(Protobuf REQUIRED)
find_package(rocprim REQUIRED)

add_executable(ways main.cpp total.hip)
target_link_libraries(ways PRIVATE cjson cxxopts::cxxopts osmpbf::osmpbf protobuf::libprotobuf roc::rocprim)
