# The part of folders.cmake that starts kitpin, wherever that is by now.
#
# Reads: TYPES, STAMP, KITPIN_KIT, KITPIN_STORE, KITPIN_PROJECT_DIR; GENERATOR and BUILD, if the build tool has already
#        decided not to configure again

cmake_policy(VERSION 3.25...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/helpers.cmake")
get_filename_component(_KITPIN_FOLDER "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

_kitpin_find_kitpin(kitpin)
if(NOT kitpin)
  _kitpin_stop("this project has libraries in folders, but kitpin, which builds their edits, was not found. Put it on PATH.")
endif()
set(before "")
if(EXISTS "${STAMP}")
  file(READ "${STAMP}" before)
endif()
set(ENV{KITPIN_HOME} "${KITPIN_STORE}")
execute_process(COMMAND "${kitpin}" -C "${KITPIN_PROJECT_DIR}" --kit "${KITPIN_KIT}" refresh "${TYPES}" --stamp "${STAMP}"
  RESULT_VARIABLE failure)
if(failure)
  _kitpin_stop("an edited library could not be built; the reason is printed above.")
endif()

file(READ "${STAMP}" after)
if(before STREQUAL after OR NOT GENERATOR)
  return()
elseif(NOT GENERATOR MATCHES "Makefiles")
  _kitpin_stop("an edited library has changed its CMake package. Build again, which configures the project first.")
endif()
# Make reads the rules of each target when it comes to that target, so new ones are still in time.
execute_process(COMMAND "${CMAKE_COMMAND}" "${BUILD}" COMMAND_ERROR_IS_FATAL ANY)
