# Hands the kit to vcpkg's ports that build with Make, autotools or Meson. vcpkg configures a project of its own for them,
# `get_cmake_vars`, and takes the compilers and flags from its variables. The kit's flags are options of targets, which it
# would miss. So the kit's triplet has this file read after that project's project() call.
#
# Reads: KITPIN_HOST_COMPILER, KITPIN_DRIVER, KITPIN_MSVC_RUNTIME; KITPIN_SANITIZER_FLAGS, KITPIN_HOST_FLAGS, KITPIN_HOST_LINK_FLAGS
# Sets:  CMAKE_<LANG>_COMPILER, to the entry points; for Windows, the flag of Debug's runtime; for the machine's compiler, the flags

if(NOT KITPIN_HOST_COMPILER STREQUAL "kit")
  list(JOIN KITPIN_SANITIZER_FLAGS " " _kitpin_sanitizers)
  list(JOIN KITPIN_HOST_FLAGS " " _kitpin_flags)
  list(JOIN KITPIN_HOST_LINK_FLAGS " " _kitpin_link_flags)
  foreach(_kitpin_name IN ITEMS C CXX EXE_LINKER SHARED_LINKER)
    string(APPEND CMAKE_${_kitpin_name}_FLAGS " ${_kitpin_sanitizers} ${_kitpin_flags}")
    if(_kitpin_name MATCHES "LINKER")
      string(APPEND CMAKE_${_kitpin_name}_FLAGS " ${_kitpin_link_flags}")
    endif()
  endforeach()
  return()
endif()

set(_kitpin_name "")
if(KITPIN_HOST MATCHES "windows")
  set(_kitpin_name .exe)
endif()
if(KITPIN_DRIVER STREQUAL "cl")
  set(CMAKE_C_COMPILER "${_KITPIN_ENTRY_POINTS}/clang-cl${_kitpin_name}")
  set(CMAKE_CXX_COMPILER "${CMAKE_C_COMPILER}")
else()
  set(CMAKE_C_COMPILER "${_KITPIN_ENTRY_POINTS}/clang${_kitpin_name}")
  set(CMAKE_CXX_COMPILER "${_KITPIN_ENTRY_POINTS}/clang++${_kitpin_name}")
endif()

# An entry point takes the runtime for Release unless it is told otherwise.
if(KITPIN_TARGET MATCHES "windows")
  set(_kitpin_runtime_cl_dynamic -MDd)
  set(_kitpin_runtime_cl_static -MTd)
  set(_kitpin_runtime_gnu_dynamic -fms-runtime-lib=dll_dbg)
  set(_kitpin_runtime_gnu_static -fms-runtime-lib=static_dbg)
  string(APPEND CMAKE_C_FLAGS_DEBUG " ${_kitpin_runtime_${KITPIN_DRIVER}_${KITPIN_MSVC_RUNTIME}}")
  string(APPEND CMAKE_CXX_FLAGS_DEBUG " ${_kitpin_runtime_${KITPIN_DRIVER}_${KITPIN_MSVC_RUNTIME}}")
endif()
