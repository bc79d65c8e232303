cmake_minimum_required(VERSION 3.25)
project(windows-cross LANGUAGES CXX)

# Nothing here chooses a runtime. The kit does.
add_executable(which-runtime main.cpp)
