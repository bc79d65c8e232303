# Has the compiler proxy adapt the flags with which CMake identifies and tries the compilers, since it does that without
# any launcher. A distribution's hardening flags would make it fail.
#
# Reads: _KITPIN_LANGUAGES, _KITPIN_LAUNCHER
# Sets:  CFLAGS, CXXFLAGS, HIPFLAGS and LDFLAGS in the environment, and the flags that the cache holds

if(KITPIN_TARGET MATCHES "windows" OR NOT _KITPIN_FIRST_TIME)
  return()
endif()

# `kind` is `device` if the flags may reach device code, and otherwise `host`.
function(_kitpin_adapted_flags out kind flags)
  # CMake's own flags for each build type are plain, which spares a process for each of them.
  if(NOT flags MATCHES "^( *-(O.|g|DNDEBUG))* *$")
    execute_process(COMMAND "${_KITPIN_LAUNCHER}" --adapt-flags ${kind} "${flags}" OUTPUT_VARIABLE flags
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

function(_kitpin_adapt_flags variable pattern kind)
  if(DEFINED ENV{${variable}})
    _kitpin_adapted_flags(flags ${kind} "$ENV{${variable}}")
    set(ENV{${variable}} "${flags}")
  endif()
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^CMAKE_${pattern}_FLAGS(_[A-Z]+)?$")
  foreach(name IN LISTS names)
    _kitpin_adapted_flags(flags ${kind} "$CACHE{${name}}")
    set_property(CACHE ${name} PROPERTY VALUE "${flags}")
  endforeach()
endfunction()

_kitpin_adapt_flags(HIPFLAGS HIP device)
if("CXX" IN_LIST _KITPIN_LANGUAGES)
  _kitpin_adapt_flags(CFLAGS C host)
  _kitpin_adapt_flags(CXXFLAGS CXX device)
endif()
# clang links whatever holds HIP, under either host compiler.
_kitpin_adapt_flags(LDFLAGS "(EXE|SHARED|MODULE)_LINKER" host)
