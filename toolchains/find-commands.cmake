# Wraps find_library, find_path, find_file and find_program, since CMake can hide a folder from them but not one file.
# find-results.cmake decides what they may return.
#
# When a command is defined again, CMake keeps the one before under the same name with `_` in front. Another wrapper, in a
# project or a chained toolchain file, calls that name, so two wrappers would usually call each other for ever. Here `_NAME`
# is defined as well, which moves CMake's own command to `__NAME`, where no later wrapper replaces it.
#
# A function runs under the policies of the place that defines it, so this file is read under the project's own.

cmake_policy(PUSH)
cmake_policy(SET CMP0140 NEW)

foreach(_kitpin_name IN ITEMS find_library find_path find_file find_program)
  set(_kitpin_wrappers ${_kitpin_name} _${_kitpin_name})
  if(COMMAND _${_kitpin_name})
    # A wrapper that was there first stays, and reaches this one through the name that it calls.
    set(_kitpin_wrappers _${_kitpin_name})
  endif()
  foreach(_kitpin_wrapper IN LISTS _kitpin_wrappers)
    function(${_kitpin_wrapper})
      # Each argument gets a variable of its own, because a list would lose empty ones and split others.
      set(_kitpin_count 0)
      while(_kitpin_count LESS ARGC)
        set(_kitpin_argument_${_kitpin_count} "${ARGV${_kitpin_count}}")
        math(EXPR _kitpin_count "${_kitpin_count} + 1")
      endwhile()
      string(REGEX REPLACE "^_" "" _kitpin_command "${CMAKE_CURRENT_FUNCTION}")
      _kitpin_read_find_arguments()
      _kitpin_forget_other_rocm_result()
      set(CMAKE_FIND_REQUIRED OFF)
      cmake_language(EVAL CODE "__${_kitpin_command}(${_kitpin_call})")
      _kitpin_settle_find_result()
      return(PROPAGATE "${_kitpin_argument_0}")
    endfunction()
  endforeach()
endforeach()

cmake_policy(POP)
