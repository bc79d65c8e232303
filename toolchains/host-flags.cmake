# Makes a distribution's hardening flags safe for clang and for device code. Host code keeps those that clang has.
#
# Reads: _KITPIN_LANGUAGES
# Sets:  CFLAGS, CXXFLAGS, HIPFLAGS and LDFLAGS in the environment, and the flags that the cache holds

if(KITPIN_TARGET MATCHES "windows" OR NOT _KITPIN_FIRST_TIME)
  return()
endif()

# Only AMD's builds of clang have this option, which changes nothing but the time taken.
function(_kitpin_without_parallel_jobs out flags)
  if(flags MATCHES "-parallel-jobs=")
    execute_process(COMMAND "${KITPIN_TOOL_CLANG}" -parallel-jobs=1 -E - INPUT_FILE /dev/null
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
      message(STATUS "kitpin: -parallel-jobs is left out, since the kit's clang does not have it")
      string(REGEX REPLACE " -parallel-jobs=[^ ]*" "" flags "${flags}")
    endif()
  endif()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

function(_kitpin_host_only out flags may_hold_device_code)
  # Without the outer pair, -Xarch_host warns at every link.
  set(before "--start-no-unused-arguments -Xarch_host ")
  set(after " --end-no-unused-arguments")
  set(gcc_only "--?specs=[^ ]*|-ffat-lto-objects|-fplugin=annobin")
  set(host_only "-fcf-protection|-mtls-dialect|-fstack-|-mbranch-protection|-fzero-call-used-regs|-mshstk")
  set(checks "_GLIBCXX_ASSERTIONS|_FORTIFY_SOURCE")

  # A flag that is wrapped already is one word here, and stays as it is.
  string(REPLACE "-Xarch_host " "-Xarch_host=" changed " ${flags}")
  string(REGEX REPLACE " (${gcc_only})" "" changed "${changed}")
  _kitpin_without_parallel_jobs(changed "${changed}")
  if(may_hold_device_code)
    string(REGEX REPLACE " ((${host_only})[^ ]*)" " ${before}\\1${after}" changed "${changed}")
    string(REGEX REPLACE " ((-Wp,[^ ]*|-[DU])(${checks})[^ ]*)" " ${before}\\1${after}" changed "${changed}")
  endif()
  string(REPLACE "-Xarch_host=" "-Xarch_host " changed "${changed}")
  string(REGEX REPLACE "^ +" "" changed "${changed}")
  set(${out} "${changed}" PARENT_SCOPE)
endfunction()

function(_kitpin_rewrite_flags variable pattern may_hold_device_code)
  if(DEFINED ENV{${variable}})
    _kitpin_host_only(flags "$ENV{${variable}}" ${may_hold_device_code})
    set(ENV{${variable}} "${flags}")
  endif()
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^CMAKE_${pattern}_FLAGS(_[A-Z]+)?$")
  foreach(name IN LISTS names)
    _kitpin_host_only(flags "$CACHE{${name}}" ${may_hold_device_code})
    set_property(CACHE ${name} PROPERTY VALUE "${flags}")
  endforeach()
endfunction()

_kitpin_rewrite_flags(HIPFLAGS HIP ON)
if("CXX" IN_LIST _KITPIN_LANGUAGES)
  _kitpin_rewrite_flags(CFLAGS C OFF)
  _kitpin_rewrite_flags(CXXFLAGS CXX ON)
endif()
# clang links whatever holds HIP, under either host compiler.
_kitpin_rewrite_flags(LDFLAGS "(EXE|SHARED|MODULE)_LINKER" OFF)
