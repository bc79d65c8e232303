# Read by kitpin's presets before each project().

# In a build folder that was made without a toolchain file, or with another one, CMake ignores the preset's.
get_filename_component(_kitpin_folder "${CMAKE_TOOLCHAIN_FILE}" DIRECTORY)
if(DEFINED CACHE{CMAKE_CACHEFILE_DIR} AND DEFINED CACHE{CMAKE_PLATFORM_INFO_INITIALIZED}
    AND NOT DEFINED CACHE{KITPIN_USED_COMPILER} AND EXISTS "${_kitpin_folder}/_cmake/kitpin.cmake")
  message(FATAL_ERROR " kitpin: ${CMAKE_BINARY_DIR} was configured without the kit, and CMake would go on without it. "
    "Configure it again with `cmake --fresh` and your usual arguments, or delete it.")
endif()

# clangd looks only in `build`. Unless that is a build folder itself, it leads to the one that was configured last.
set(_kitpin_usual "${CMAKE_SOURCE_DIR}/build")
set(_kitpin_link "${_kitpin_usual}/compile_commands.json")
# A link is kitpin's only while it has the target that this file holds. Any other link or file is the user's.
set(_kitpin_record "${_kitpin_usual}/.kitpin-link")
set(_kitpin_is_free OFF)
if(IS_SYMLINK "${_kitpin_link}" AND EXISTS "${_kitpin_record}")
  file(READ_SYMLINK "${_kitpin_link}" _kitpin_target)
  file(READ "${_kitpin_record}" _kitpin_recorded)
  string(COMPARE EQUAL "${_kitpin_target}" "${_kitpin_recorded}" _kitpin_is_free)
elseif(NOT IS_SYMLINK "${_kitpin_link}" AND NOT EXISTS "${_kitpin_link}")
  set(_kitpin_is_free ON)
endif()

get_filename_component(_kitpin_above "${CMAKE_BINARY_DIR}" DIRECTORY)
if(CMAKE_EXPORT_COMPILE_COMMANDS AND _kitpin_is_free AND _kitpin_above STREQUAL CMAKE_SOURCE_DIR
    AND NOT CMAKE_BINARY_DIR STREQUAL _kitpin_usual AND NOT EXISTS "${_kitpin_usual}/CMakeCache.txt"
    AND (IS_DIRECTORY "${_kitpin_usual}" OR NOT EXISTS "${_kitpin_usual}"))
  get_filename_component(_kitpin_name "${CMAKE_BINARY_DIR}" NAME)
  set(_kitpin_target "../${_kitpin_name}/compile_commands.json")
  file(MAKE_DIRECTORY "${_kitpin_usual}")
  # Windows may allow no links, and the build does not need this one.
  file(CREATE_LINK "${_kitpin_target}" "${_kitpin_link}" RESULT _kitpin_failure SYMBOLIC)
  if(NOT _kitpin_failure)
    file(WRITE "${_kitpin_record}" "${_kitpin_target}")
  endif()
endif()
