# Sends every compile, and for Windows every link, through the kit's launcher, which keeps folders and times out.
#
# Reads: KITPIN_EPOCH, and SOURCE_DATE_EPOCH in the environment
# Sets:  SOURCE_DATE_EPOCH in the environment, the rules of `ar`, and at the end each target's RULE_LAUNCH_COMPILE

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

# Ahead of the launcher that the target has, or takes from its directory or the project.
function(_kitpin_launch target property)
  set(launcher "${_KITPIN_FOLDER}/_reproducible/kitpin-launch")
  if(KITPIN_HOST MATCHES "windows")
    cmake_path(NATIVE_PATH launcher launcher)
    set(launcher "\"${launcher}.exe\"")
  else()
    string(REPLACE "'" "'\\''" launcher "${launcher}")
    set(launcher "'${launcher}'")
  endif()
  # Make never reads the command of a link.
  if(CMAKE_GENERATOR MATCHES "Ninja" OR property STREQUAL "RULE_LAUNCH_COMPILE")
    string(REPLACE "$" "$$" launcher "${launcher}")
  endif()

  get_property(folder TARGET ${target} PROPERTY BINARY_DIR)
  get_property(own TARGET ${target} PROPERTY ${property})
  if(NOT own)
    get_directory_property(own DIRECTORY "${folder}" ${property})
  endif()
  if(NOT own)
    get_property(own GLOBAL PROPERTY ${property})
  endif()
  string(STRIP "${launcher} ${target} ${KITPIN_USED_EPOCH} -- ${own}" launcher)
  set_property(TARGET ${target} PROPERTY ${property} "${launcher}")
endfunction()

function(_kitpin_launch_targets)
  foreach(language IN ITEMS C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(compiler MATCHES "^(GNU [1-7]|Clang [1-9]|AppleClang ([1-9]|1[01]))[.]")
      message(WARNING " kitpin: ${compiler} is too old to map paths, so this build is not reproducible.")
      return()
    endif()
  endforeach()
  foreach(target IN LISTS _KITPIN_TARGETS)
    _kitpin_launch(${target} RULE_LAUNCH_COMPILE)
    if(KITPIN_TARGET MATCHES "windows")
      _kitpin_launch(${target} RULE_LAUNCH_LINK)
    endif()
  endforeach()
endfunction()
_kitpin_at_end(_kitpin_launch_targets)

# Make compiles again for a changed flag, but not for a changed launcher.
_kitpin_compile_options("$<COMPILE_LANGUAGE:C,CXX,HIP>" -DKITPIN_REPRODUCIBLE=1)
