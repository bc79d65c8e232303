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

# Make compiles again for a changed flag, but not for a changed launcher.
_kitpin_compile_options("$<COMPILE_LANGUAGE:C,CXX,HIP>" -DKITPIN_REPRODUCIBLE=1)
