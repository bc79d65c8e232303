# kitpin's bootstrap: a plain `cmake -B build` installs the locked kit, then uses it.
#
# Commit this file beside kitpin.toml, and include() it before project(). `kitpin bootstrap` writes it.
#
# Reads: KITPIN_KIT (a named kit; also from the environment), KITPIN_EXECUTABLE, CMAKE_TOOLCHAIN_FILE (a kit's file
#        chooses that kit, and any other is chained)

# As a subproject, it follows the outer project's toolchain.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  return()
endif()

find_program(KITPIN_EXECUTABLE kitpin HINTS "$ENV{HOME}/.local/bin" "$ENV{LOCALAPPDATA}/Programs/kitpin")
if(NOT KITPIN_EXECUTABLE)
  message(FATAL_ERROR " This project gets its toolchain from kitpin. Install kitpin, or name it with -DKITPIN_EXECUTABLE=.")
endif()

# A preset names its kit's toolchain file, and so does a build folder that has been configured. Both go before the
# environment, which may be another one by the time that a build configures the folder again.
set(_kitpin_kit "${KITPIN_KIT}")
string(STRIP "$ENV{KITPIN_KIT}" _kitpin_variable)
string(TOLOWER "${_kitpin_variable}" _kitpin_variable)
file(TO_CMAKE_PATH "${CMAKE_TOOLCHAIN_FILE}" _kitpin_toolchain)
if(_kitpin_kit STREQUAL "" AND _kitpin_toolchain MATCHES "[.]kitpin/(([^/]+)/)?toolchain[.]cmake$")
  set(_kitpin_kit "${CMAKE_MATCH_2}")
  if(_kitpin_kit STREQUAL "")
    set(_kitpin_kit default)
  endif()
  if(NOT _kitpin_variable STREQUAL "" AND NOT _kitpin_variable STREQUAL _kitpin_kit)
    message(WARNING " kitpin: this build folder or its preset has the kit `${_kitpin_kit}`, so KITPIN_KIT="
      "${_kitpin_variable} does not count. Use another folder or preset for that kit.")
  endif()
endif()
set(_kitpin "${KITPIN_EXECUTABLE}" -C "${CMAKE_CURRENT_LIST_DIR}")
if(NOT _kitpin_kit STREQUAL "")
  list(APPEND _kitpin --kit "${_kitpin_kit}")
endif()

execute_process(COMMAND ${_kitpin} install --locked --yes RESULT_VARIABLE _kitpin_result)
if(NOT _kitpin_result EQUAL 0)
  message(FATAL_ERROR " `kitpin install --locked` failed; its message is above.")
endif()
execute_process(COMMAND ${_kitpin} path OUTPUT_VARIABLE _kitpin_toolchain OUTPUT_STRIP_TRAILING_WHITESPACE)
file(TO_CMAKE_PATH "${_kitpin_toolchain}" _kitpin_toolchain)

if(CMAKE_TOOLCHAIN_FILE AND NOT CMAKE_TOOLCHAIN_FILE MATCHES "[.]kitpin[/\\]")
  get_filename_component(_kitpin_other "${CMAKE_TOOLCHAIN_FILE}" ABSOLUTE)
  set(KITPIN_CHAIN_TOOLCHAIN_FILE "${_kitpin_other}" CACHE FILEPATH "A toolchain file to read before kitpin's" FORCE)
endif()
set(CMAKE_TOOLCHAIN_FILE "${_kitpin_toolchain}" CACHE FILEPATH "The toolchain file, from kitpin" FORCE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${CMAKE_CURRENT_LIST_DIR}/kitpin.toml" "${CMAKE_CURRENT_LIST_DIR}/kitpin.lock")
