# Builds the folder of the sources that CMAKE_DIR names, `cmake` by default.
cmake_minimum_required(VERSION 3.5)
project(wrapper C CXX)

if(NOT DEFINED CMAKE_DIR)
  set(CMAKE_DIR cmake)
endif()
add_subdirectory("${CMAKE_DIR}")
