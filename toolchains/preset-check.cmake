# Read by kitpin's presets before each project(). In a build folder that was made without a toolchain file, or with
# another one, CMake ignores the preset's.

get_filename_component(_kitpin_folder "${CMAKE_TOOLCHAIN_FILE}" DIRECTORY)
if(DEFINED CACHE{CMAKE_CACHEFILE_DIR} AND DEFINED CACHE{CMAKE_PLATFORM_INFO_INITIALIZED}
    AND NOT DEFINED CACHE{KITPIN_USED_COMPILER} AND EXISTS "${_kitpin_folder}/_cmake/kitpin.cmake")
  message(FATAL_ERROR " kitpin: ${CMAKE_BINARY_DIR} was configured without the kit, and CMake would go on without it. "
    "Configure it again with `cmake --fresh` and your usual arguments, or delete it.")
endif()
