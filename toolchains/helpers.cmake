# What the other modules share.

# Stops the configure. The leading space keeps CMake from breaking a command across lines.
function(_kitpin_stop)
  set(text "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    string(APPEND text "${ARGV${index}}")
  endforeach()
  message(FATAL_ERROR " kitpin: ${text}")
endfunction()

# Adds items to a list, each once, keeping what the user put there.
function(_kitpin_append name)
  set(items ${${name}} ${ARGN})
  list(REMOVE_DUPLICATES items)
  set(${name} "${items}" PARENT_SCOPE)
endfunction()

function(_kitpin_prepend name)
  set(items ${ARGN} ${${name}})
  list(REMOVE_DUPLICATES items)
  set(${name} "${items}" PARENT_SCOPE)
endfunction()

# The same for a search path in the environment. `where` is `prepend` or `append`.
function(_kitpin_environment_path where name)
  cmake_path(CONVERT "$ENV{${name}}" TO_CMAKE_PATH_LIST folders)
  cmake_language(CALL _kitpin_${where} folders ${ARGN})
  cmake_path(CONVERT "${folders}" TO_NATIVE_PATH_LIST folders)
  set(ENV{${name}} "${folders}")
endfunction()

# One compile or link option, of the given words, under a generator expression's condition. The words stay text, stay
# together, and are not dropped as duplicates.
function(_kitpin_option out condition)
  set(words "")
  foreach(word IN LISTS ARGN)
    string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" word "${word}")
    string(APPEND words " \"${word}\"")
  endforeach()
  string(REPLACE ">" "$<ANGLE-R>" words "${words}")
  string(REGEX REPLACE "\\$<([^A])" "$<1:$><\\1" words "${words}")
  set(${out} "$<${condition}:SHELL:${words}>" PARENT_SCOPE)
endfunction()

# The compiling targets of a directory and all below it.
function(_kitpin_all_targets out directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _kitpin_all_targets(below "${child}")
    list(APPEND targets ${below})
  endforeach()
  set(${out} "${targets}" PARENT_SCOPE)
endfunction()

# Calls a function at the end of every CMakeLists.txt, where that directory's variables and imported targets are final.
function(_kitpin_after_each_directory name)
  get_property(names GLOBAL PROPERTY KITPIN_DIRECTORY_HOOKS)
  set_property(GLOBAL APPEND PROPERTY KITPIN_DIRECTORY_HOOKS ${name})
  if(NOT names)
    # Deferring twice puts the hooks after the calls that the project defers.
    cmake_language(DEFER CALL cmake_language DEFER CALL _kitpin_run_hooks)
    # CMake has no hook for a subdirectory, but it restores this variable on leaving one.
    variable_watch(CMAKE_CURRENT_LIST_DIR _kitpin_watch_directory)
  endif()
endfunction()

# These two are macros, so that a hook's PARENT_SCOPE is the directory.
macro(_kitpin_run_hooks)
  get_property(_kitpin_hooks GLOBAL PROPERTY KITPIN_DIRECTORY_HOOKS)
  foreach(_kitpin_hook IN LISTS _kitpin_hooks)
    cmake_language(CALL ${_kitpin_hook})
  endforeach()
endmacro()

macro(_kitpin_watch_directory _variable _access _value _file _stack)
  _kitpin_is_leaving(${_access} "${_stack}" "${_file}")
  if(_kitpin_leaving)
    _kitpin_run_hooks()
  endif()
endmacro()

# On the way out, the directory's own file is still on the stack but is no longer the current one.
function(_kitpin_is_leaving access stack file)
  list(POP_BACK stack top)
  set(leaving OFF)
  if(access STREQUAL "MODIFIED_ACCESS" AND top STREQUAL "${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt"
      AND NOT file STREQUAL top AND NOT CMAKE_CURRENT_BINARY_DIR STREQUAL CMAKE_BINARY_DIR)
    set(leaving ON)
  endif()
  set(_kitpin_leaving ${leaving} PARENT_SCOPE)
endfunction()

# For a configuration that an imported library lacks, CMake takes the first one listed, which is Debug. Release is the
# one that fits RelWithDebInfo, MinSizeRel and no build type at all.
function(_kitpin_prefer_release)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_property(configurations TARGET ${target} PROPERTY IMPORTED_CONFIGURATIONS)
    if("RELEASE" IN_LIST configurations)
      _kitpin_prepend(configurations RELEASE)
      set_property(TARGET ${target} PROPERTY IMPORTED_CONFIGURATIONS ${configurations})
    endif()
  endforeach()
endfunction()
