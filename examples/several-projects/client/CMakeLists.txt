cmake_minimum_required(VERSION 3.25)
project(client LANGUAGES C)

find_package(greeting REQUIRED)
add_executable(client main.c)
target_link_libraries(client PRIVATE greeting::greeting)
