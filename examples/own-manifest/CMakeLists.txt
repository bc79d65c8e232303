cmake_minimum_required(VERSION 3.25)
project(own-manifest LANGUAGES C)

find_package(zstd CONFIG REQUIRED)
add_executable(version main.c)
target_link_libraries(version PRIVATE zstd::libzstd_shared)
