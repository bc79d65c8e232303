# Lets a module act after the project: at the end of the configure, or at the end of each directory.

# Calls a function once, in the top directory, when the whole project has been read. There _KITPIN_TARGETS lists the
# project's targets that compile or link, and _KITPIN_INTERFACE_TARGETS its interface libraries.
function(_kitpin_at_end name)
  if(_KITPIN_FIRST_TIME)
    set_property(GLOBAL APPEND PROPERTY KITPIN_END_HOOKS ${name})
  endif()
endfunction()

# Deferring twice puts this after the calls that the project defers.
cmake_language(DEFER CALL cmake_language DEFER CALL _kitpin_end)

macro(_kitpin_end)
  _kitpin_run_hooks(DIRECTORY)
  _kitpin_list_targets()
  _kitpin_run_hooks(END)
  _kitpin_give_options()
endmacro()

# A macro, so that a hook's PARENT_SCOPE is the directory.
macro(_kitpin_run_hooks kind)
  get_property(_kitpin_hooks GLOBAL PROPERTY KITPIN_${kind}_HOOKS)
  foreach(_kitpin_hook IN LISTS _kitpin_hooks)
    cmake_language(CALL ${_kitpin_hook})
  endforeach()
endmacro()

function(_kitpin_list_targets)
  _kitpin_all_targets(all "${CMAKE_SOURCE_DIR}")
  set(targets "")
  set(interfaces "")
  foreach(target IN LISTS all)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
      list(APPEND interfaces ${target})
    elseif(NOT type STREQUAL "UTILITY")
      list(APPEND targets ${target})
    endif()
  endforeach()
  set(_KITPIN_TARGETS "${targets}" PARENT_SCOPE)
  set(_KITPIN_INTERFACE_TARGETS "${interfaces}" PARENT_SCOPE)
endfunction()

# Ahead of the project's own options, which may thus override a device flag.
function(_kitpin_give_options)
  get_property(compile GLOBAL PROPERTY KITPIN_COMPILE_OPTIONS)
  get_property(link GLOBAL PROPERTY KITPIN_LINK_OPTIONS)
  foreach(target IN LISTS _KITPIN_TARGETS)
    target_compile_options(${target} BEFORE PRIVATE ${compile})
    target_link_options(${target} BEFORE PRIVATE ${link})
  endforeach()
endfunction()

# Calls a function at the end of every CMakeLists.txt, where that directory's variables and imported targets are final.
# CMake has no hook for a subdirectory, but it restores CMAKE_CURRENT_LIST_DIR on leaving one.
function(_kitpin_after_each_directory name)
  get_property(names GLOBAL PROPERTY KITPIN_DIRECTORY_HOOKS)
  set_property(GLOBAL APPEND PROPERTY KITPIN_DIRECTORY_HOOKS ${name})
  if(NOT names)
    variable_watch(CMAKE_CURRENT_LIST_DIR _kitpin_watch_directory)
    _kitpin_at_end(_kitpin_check_directory_watch)
  endif()
endfunction()

macro(_kitpin_watch_directory _variable _access _value _file _stack)
  _kitpin_is_leaving(${_access} "${_stack}" "${_file}")
  if(_kitpin_leaving)
    set_property(DIRECTORY PROPERTY KITPIN_WAS_LEFT ON)
    _kitpin_run_hooks(DIRECTORY)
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

function(_kitpin_check_directory_watch)
  get_directory_property(children SUBDIRECTORIES)
  foreach(child IN LISTS children)
    get_directory_property(was_left DIRECTORY "${child}" KITPIN_WAS_LEFT)
    if(NOT was_left)
      message(WARNING " kitpin: CMake ${CMAKE_VERSION} did not tell of the end of ${child}, so the kit's runtime and "
        "Release libraries may not hold there, and `gc` may not know what is installed from there. Check the build with `kitpin audit`, and use the kit's CMake: "
        "`kitpin install cmake${KITPIN_KIT_FLAG}`.")
      return()
    endif()
  endforeach()
endfunction()
