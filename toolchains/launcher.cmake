# Sends every compile through the compiler proxy. Every link goes through it too in a reproducible build for Windows, in a source
# build, and with `sanitizers` or `flags`. The proxy keeps those and hardening flags from device code, completes the dependency
# files of HIP sources, starts the kit's ccache, and makes a build reproducible.
#
# Reads: _KITPIN_LAUNCHER, KITPIN_REPRODUCIBLE, KITPIN_USED_EPOCH
# Sets:  at the end of the configure, each target's RULE_LAUNCH_COMPILE and RULE_LAUNCH_LINK

# The proxy goes ahead of the launcher that the target has, or takes from its directory or the project.
function(_kitpin_launch target property)
  if(KITPIN_HOST MATCHES "windows")
    cmake_path(NATIVE_PATH _KITPIN_LAUNCHER launcher)
    set(launcher "\"${launcher}\"")
  else()
    string(REPLACE "'" "'\\''" launcher "${_KITPIN_LAUNCHER}")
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
  # Whole shell commands in the project's launcher stay ahead of the proxy.
  set(commands "")
  if(own MATCHES "^(.*&&)(.*)$")
    set(commands "${CMAKE_MATCH_1}")
    set(own "${CMAKE_MATCH_2}")
  endif()
  set(options "${target} ${KITPIN_USED_EPOCH}")
  if(_KITPIN_IN_TRY_COMPILE)
    set(options --try-compile)
  endif()
  string(STRIP "${commands} ${launcher} ${options} -- ${own}" launcher)
  set_property(TARGET ${target} PROPERTY ${property} "${launcher}")
endfunction()

function(_kitpin_launch_targets)
  foreach(language IN ITEMS C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(KITPIN_REPRODUCIBLE AND compiler MATCHES "^(GNU [1-7]|Clang [1-9]|AppleClang ([1-9]|1[01]))[.]")
      message(WARNING " kitpin: ${compiler} is too old to map paths, so this build is not reproducible.")
      return()
    endif()
  endforeach()
  foreach(target IN LISTS _KITPIN_TARGETS)
    _kitpin_launch(${target} RULE_LAUNCH_COMPILE)
    if((KITPIN_TARGET MATCHES "windows" AND KITPIN_REPRODUCIBLE) OR KITPIN_IS_SOURCE_BUILD OR _KITPIN_HAS_HOST_FLAGS)
      _kitpin_launch(${target} RULE_LAUNCH_LINK)
    endif()
  endforeach()
endfunction()
_kitpin_at_end(_kitpin_launch_targets)
