cmake_minimum_required(VERSION 3.25)
project(server LANGUAGES C)

find_package(greeting REQUIRED)
add_executable(server main.c)
target_link_libraries(server PRIVATE greeting::greeting)

option(SERVER_TRACE "Say what the server does" OFF)
if(SERVER_TRACE)
  target_compile_definitions(server PRIVATE TRACE)
endif()
