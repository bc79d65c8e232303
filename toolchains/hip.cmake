# One ROCm for every way of compiling HIP: the HIP language, hip::device, and FindHIP with hipcc.
#
# Reads: KITPIN_ROCM_PREFIX, KITPIN_TOOL_CLANG, KITPIN_TOOL_DEVICE_LIBS, KITPIN_DEVICE_FLAGS, KITPIN_HOST_COMPILER
# Sets:  ROCM_PATH, HIP_PATH, HIP_PLATFORM and their like, as variables and in the environment

# Projects and HIP's own package files read all of these, and fall back to /opt/rocm.
get_property(_kitpin_seen GLOBAL PROPERTY KITPIN_FOREIGN_ROCM SET)
if(NOT _kitpin_seen)
  set_property(GLOBAL PROPERTY KITPIN_FOREIGN_ROCM "$ENV{ROCM_PATH}" "$ENV{ROCM_HOME}" "$ENV{HIP_PATH}" "${ROCM_PATH}")
endif()
foreach(_kitpin_name IN ITEMS ROCM_PATH ROCM_HOME ROCM_ROOT HIP_PATH HIP_ROOT_DIR)
  set(${_kitpin_name} "${KITPIN_ROCM_PREFIX}")
  set(${_kitpin_name} "${KITPIN_ROCM_PREFIX}" CACHE PATH "ROCm, from kitpin" FORCE)
  _kitpin_for_commands(${_kitpin_name} "${KITPIN_ROCM_PREFIX}")
endforeach()
set(HIP_PLATFORM amd)
_kitpin_for_commands(HIP_PLATFORM amd)
set(CMAKE_HIP_PLATFORM amd)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${KITPIN_ROCM_PREFIX}")
cmake_path(GET KITPIN_TOOL_CLANG PARENT_PATH HIP_CLANG_PATH)
_kitpin_for_commands(HIP_CLANG_PATH "${HIP_CLANG_PATH}")
_kitpin_for_commands(HIP_DEVICE_LIB_PATH "${KITPIN_TOOL_DEVICE_LIBS}")
foreach(_kitpin_name IN ITEMS HIPCC_COMPILE_FLAGS_APPEND HIPCC_LINK_FLAGS_APPEND)
  if(KITPIN_${_kitpin_name})
    _kitpin_for_commands(${_kitpin_name} "${KITPIN_${_kitpin_name}}")
  endif()
endforeach()
unset(ENV{HIPCXX})
_kitpin_append(CMAKE_MODULE_PATH "${KITPIN_ROCM_PREFIX}/lib/cmake/hip")

# The build runs in the user's environment, where clang would read ROCM_PATH and HIP_PATH. Flags beat those.
set(_KITPIN_HIP_FLAGS "--rocm-path=${KITPIN_ROCM_PREFIX}" "--hip-path=${KITPIN_ROCM_PREFIX}")
if(KITPIN_TOOL_DEVICE_LIBS)
  list(APPEND _KITPIN_HIP_FLAGS "--rocm-device-lib-path=${KITPIN_TOOL_DEVICE_LIBS}")
endif()
# clang itself searches HIP's headers last, after CPLUS_INCLUDE_PATH and the system's folders.
if(NOT KITPIN_ROCM_PREFIX STREQUAL "/usr")
  list(APPEND _KITPIN_HIP_FLAGS "-isystem${KITPIN_ROCM_PREFIX}/include")
endif()
set(_KITPIN_HIP_LINK_FLAGS --start-no-unused-arguments "--rocm-path=${KITPIN_ROCM_PREFIX}"
  "--hip-path=${KITPIN_ROCM_PREFIX}" --end-no-unused-arguments)
list(APPEND _KITPIN_HIP_FLAGS ${KITPIN_DEVICE_FLAGS})
if(KITPIN_DRIVER STREQUAL "cl")
  # clang-cl hands these to the compiler proper, which also spares it unknown options.
  list(TRANSFORM _KITPIN_HIP_FLAGS PREPEND "/clang:")
  set(_KITPIN_HIP_LINK_FLAGS "")
endif()

if(NOT _KITPIN_FIRST_TIME)
  return()
endif()

_kitpin_compile_options("$<COMPILE_LANGUAGE:HIP>" -D__HIP_PLATFORM_AMD__=1 ${_KITPIN_HIP_FLAGS})
_kitpin_link_options("$<LINK_LANGUAGE:HIP>" ${_KITPIN_HIP_LINK_FLAGS})

# The entry points, where the kit has them. FindHIP would look in the prefix alone.
foreach(_kitpin_name IN ITEMS hipcc hipconfig)
  _kitpin_find_in_kit(_kitpin_program ${_kitpin_name})
  string(TOUPPER "HIP_${_kitpin_name}_EXECUTABLE" _kitpin_name)
  if(_kitpin_program)
    set(${_kitpin_name} "${_kitpin_program}" CACHE FILEPATH "From kitpin" FORCE)
  endif()
endforeach()

# As flags, a change of targets makes FindHIP compile again.
block()
  list(TRANSFORM GPU_TARGETS PREPEND "--offload-arch=" OUTPUT_VARIABLE flags)
  list(APPEND flags ${KITPIN_DEVICE_FLAGS})
  set(users $CACHE{HIP_CLANG_FLAGS})
  list(REMOVE_ITEM users "" $CACHE{KITPIN_HIP_CLANG_FLAGS})
  list(APPEND users ${flags})
  set(HIP_CLANG_FLAGS "${users}" CACHE STRING "Flags for FindHIP's hipcc" FORCE)
  set(KITPIN_HIP_CLANG_FLAGS "${flags}" CACHE INTERNAL "")
endblock()

foreach(_kitpin_folder IN ITEMS lib/x86_64-linux-gnu lib64 lib)
  if(EXISTS "${KITPIN_ROCM_PREFIX}/${_kitpin_folder}/cmake/hip/hip-config.cmake")
    set(_KITPIN_HIP_PACKAGE "${KITPIN_ROCM_PREFIX}/${_kitpin_folder}/cmake/hip")
    _kitpin_redirect(hip)
  endif()
endforeach()

# hip::device sends HIP through the C++ compiler.
function(_kitpin_adjust_hip_device)
  if(NOT TARGET hip::device)
    return()
  endif()
  if(KITPIN_HOST_COMPILER STREQUAL "system" AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    _kitpin_refuse_hip_device()
  endif()
  _kitpin_option(option "$<COMPILE_LANGUAGE:CXX>" ${_KITPIN_HIP_FLAGS})
  set_property(TARGET hip::device APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "${option}")
  if(_KITPIN_HIP_LINK_FLAGS AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    _kitpin_option(option "$<LINK_LANGUAGE:CXX>" ${_KITPIN_HIP_LINK_FLAGS})
    set_property(TARGET hip::device APPEND PROPERTY INTERFACE_LINK_OPTIONS "${option}")
  endif()
endfunction()

if(KITPIN_HOST_COMPILER STREQUAL "system")
  include("${_KITPIN_MODULES}/system-compiler.cmake")
endif()
