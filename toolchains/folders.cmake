# Builds the libraries whose folders have been edited, ahead of each configure and each build.
#
# Reads: _KITPIN_SEARCHED_FOLDER, KITPIN_DEBUG_PREFIXES
# Makes: the target kitpin-folders
#
# Only the build type that this folder uses is built. kitpin changes a stamp if the libraries' packages have changed too.

function(_kitpin_folders_command out folder)
  set(types Debug,Release)
  if(folder STREQUAL _KITPIN_SEARCHED_FOLDER)
    set(types Release)
    if(folder)
      set(types Debug)
    endif()
  endif()
  set(${out} "${CMAKE_COMMAND}" "-DTYPES=${types}" "-DSTAMP=${_KITPIN_FOLDERS_STAMP}" "-DKITPIN_KIT=${KITPIN_KIT}"
    "-DKITPIN_STORE=${KITPIN_STORE}" "-DKITPIN_PROJECT_DIR=${KITPIN_PROJECT_DIR}" ${ARGN}
    -P "${_KITPIN_MODULES}/folders-script.cmake" PARENT_SCOPE)
endfunction()

function(_kitpin_build_folders_now)
  file(SHA256 "${_KITPIN_FOLDER}/toolchain.cmake" before)
  _kitpin_folders_command(command "${_KITPIN_SEARCHED_FOLDER}")
  execute_process(COMMAND ${command} RESULT_VARIABLE failure)
  file(SHA256 "${_KITPIN_FOLDER}/toolchain.cmake" after)
  if(failure)
    _kitpin_stop("a library could not be built from its folder; the reason is printed above.")
  elseif(NOT before STREQUAL after)
    _kitpin_stop("an edited library has changed the toolchain file, which this run has read already. Run the same "
      "command again.")
  endif()
endfunction()

function(_kitpin_add_folders_target)
  _kitpin_folder_of_build_type(folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${_KITPIN_FOLDERS_STAMP}")
  # Ninja makes all that its own file depends on first, and looks at the times of headers and libraries only after that.
  if(CMAKE_GENERATOR MATCHES "Ninja")
    _kitpin_folders_command(command "${folder}")
    add_custom_target(kitpin-folders COMMAND ${command} BYPRODUCTS "${_KITPIN_FOLDERS_STAMP}"
      COMMENT "Looking for edits in the libraries' folders" USES_TERMINAL VERBATIM)
    return()
  endif()
  # The other tools look at a target's files when they come to it, but have decided not to configure by then.
  _kitpin_folders_command(command "${folder}" "-DGENERATOR=${CMAKE_GENERATOR}" "-DBUILD=${CMAKE_BINARY_DIR}")
  _kitpin_all_targets(targets "${CMAKE_SOURCE_DIR}")
  add_custom_target(kitpin-folders COMMAND ${command} VERBATIM)
  foreach(target IN LISTS targets)
    add_dependencies(${target} kitpin-folders)
  endforeach()
endfunction()

set(_KITPIN_FOLDERS_STAMP "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-folders.stamp")
_kitpin_build_folders_now()
# A library of headers gets a folder for Debug with its first source, and what was found beside that is then for Release.
if(KITPIN_DEBUG_PREFIXES AND DEFINED CACHE{KITPIN_USED_DEBUG_PREFIXES}
    AND NOT "$CACHE{KITPIN_USED_DEBUG_PREFIXES}" STREQUAL KITPIN_DEBUG_PREFIXES)
  _kitpin_forget_other_build_type()
endif()
set(KITPIN_USED_DEBUG_PREFIXES "${KITPIN_DEBUG_PREFIXES}" CACHE INTERNAL "")
_kitpin_at_end(_kitpin_add_folders_target)
