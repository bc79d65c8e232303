# What a reproducible build needs besides the launcher: one time for all commands, and archives without times.
#
# Reads: KITPIN_EPOCH, and SOURCE_DATE_EPOCH in the environment
# Sets:  SOURCE_DATE_EPOCH in the environment, and the rules of `ar`

if(_KITPIN_IN_TRY_COMPILE)
  return()
endif()

# The cache keeps it for a configure that the build starts.
if(NOT "$ENV{SOURCE_DATE_EPOCH}" STREQUAL "")
  if(NOT "$ENV{SOURCE_DATE_EPOCH}" MATCHES "^[0-9]+$")
    _kitpin_stop("SOURCE_DATE_EPOCH is `$ENV{SOURCE_DATE_EPOCH}`, but must be a number of seconds since 1970. Unset it, "
      "or take it from `git log -1 --format=%ct`.")
  endif()
  set(KITPIN_USED_EPOCH "$ENV{SOURCE_DATE_EPOCH}" CACHE INTERNAL "")
elseif(NOT DEFINED CACHE{KITPIN_USED_EPOCH})
  set(KITPIN_USED_EPOCH "${KITPIN_EPOCH}" CACHE INTERNAL "")
endif()
_kitpin_for_commands(SOURCE_DATE_EPOCH "${KITPIN_USED_EPOCH}")

# Some distributions' `ar` stores times and owners unless it is told not to.
if(KITPIN_TARGET MATCHES "linux")
  foreach(_kitpin_language IN ITEMS C CXX HIP)
    set(CMAKE_${_kitpin_language}_ARCHIVE_CREATE "<CMAKE_AR> qcD <TARGET> <LINK_FLAGS> <OBJECTS>")
    set(CMAKE_${_kitpin_language}_ARCHIVE_APPEND "<CMAKE_AR> qD <TARGET> <LINK_FLAGS> <OBJECTS>")
    set(CMAKE_${_kitpin_language}_ARCHIVE_FINISH "<CMAKE_RANLIB> -D <TARGET>")
  endforeach()
endif()

function(_kitpin_check_path_maps)
  foreach(language IN ITEMS C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(compiler MATCHES "^(GNU [1-7]|Clang [1-9]|AppleClang ([1-9]|1[01]))[.]")
      message(WARNING " kitpin: ${compiler} is too old to map paths, so this build is not reproducible.")
      set_property(GLOBAL PROPERTY KITPIN_CANNOT_LAUNCH ON)
      return()
    endif()
  endforeach()
endfunction()
_kitpin_at_end(_kitpin_check_path_maps)

# Make compiles again for a changed flag, but not for a changed launcher.
_kitpin_compile_options("$<COMPILE_LANGUAGE:C,CXX,HIP>" -DKITPIN_REPRODUCIBLE=1)
