# The entry point, which a kit's toolchain.cmake includes after setting its KITPIN_ values.
#
# Reads: KITPIN_CMAKE_MINIMUM, KITPIN_CHAIN_TOOLCHAIN, KITPIN_IS_SOURCE_BUILD, and the user's KITPIN_CHAIN_TOOLCHAIN_FILE
#
# CMake reads a toolchain file more than once, and again in each try_compile, there without the cache. So every module
# gives the same result when it is included twice, and does what must happen once under _KITPIN_FIRST_TIME.

# The chained file may include this one in turn.
if(_KITPIN_CHAINING)
  return()
endif()

if(NOT KITPIN_CMAKE_MINIMUM OR KITPIN_CMAKE_MINIMUM VERSION_LESS 3.25)
  set(KITPIN_CMAKE_MINIMUM 3.25)
endif()
if(CMAKE_VERSION VERSION_LESS KITPIN_CMAKE_MINIMUM)
  message(FATAL_ERROR " This kit needs CMake ${KITPIN_CMAKE_MINIMUM} or later, not ${CMAKE_VERSION}: run "
    "`kitpin install cmake${KITPIN_KIT_FLAG}` and start it with `kitpin run${KITPIN_KIT_FLAG} -- cmake`.")
endif()

set(_KITPIN_MODULES "${CMAKE_CURRENT_LIST_DIR}")
get_filename_component(_KITPIN_FOLDER "${_KITPIN_MODULES}" DIRECTORY)
get_filename_component(KITPIN_PROJECT_DIR "${_KITPIN_FOLDER}/${KITPIN_PROJECT_UP}" ABSOLUTE)
# A source build has no entry points in that folder, nor has a kit without a compiler, CMake or Ninja.
set(_KITPIN_ENTRY_POINTS "")
if(IS_DIRECTORY "${_KITPIN_FOLDER}/_tools/bin")
  set(_KITPIN_ENTRY_POINTS "${_KITPIN_FOLDER}/_tools/bin")
endif()
set(_KITPIN_LAUNCHER "${_KITPIN_FOLDER}/_tools/kitpin-launch")
if(KITPIN_HOST MATCHES "windows")
  string(APPEND _KITPIN_LAUNCHER .exe)
endif()

if(NOT KITPIN_TARGET STREQUAL KITPIN_HOST)
  set(CMAKE_SYSTEM_NAME Windows)
  if(KITPIN_TARGET MATCHES "^aarch64")
    set(CMAKE_SYSTEM_PROCESSOR ARM64)
  else()
    set(CMAKE_SYSTEM_PROCESSOR AMD64)
  endif()
endif()

# The other toolchain file goes first, under the project's own policies, so that the kit has the last word.
foreach(_kitpin_chained IN LISTS KITPIN_CHAIN_TOOLCHAIN KITPIN_CHAIN_TOOLCHAIN_FILE)
  get_filename_component(_kitpin_chained "${_kitpin_chained}" ABSOLUTE BASE_DIR "${KITPIN_PROJECT_DIR}")
  if(NOT EXISTS "${_kitpin_chained}")
    message(FATAL_ERROR " kitpin: the chained toolchain file ${_kitpin_chained} does not exist; create it, or correct "
      "`chain-toolchain` in kitpin.toml or KITPIN_CHAIN_TOOLCHAIN_FILE.")
  endif()
  set(_KITPIN_CHAINING ON)
  include("${_kitpin_chained}")
  unset(_KITPIN_CHAINING)
endforeach()

cmake_policy(PUSH)
cmake_policy(VERSION 3.25...4.4)

get_property(_KITPIN_IN_TRY_COMPILE GLOBAL PROPERTY IN_TRY_COMPILE)
get_property(_kitpin_seen GLOBAL PROPERTY KITPIN_LOADED)
if(_kitpin_seen)
  set(_KITPIN_FIRST_TIME OFF)
else()
  set(_KITPIN_FIRST_TIME ON)
  set_property(GLOBAL PROPERTY KITPIN_LOADED ON)
  include("${_KITPIN_MODULES}/helpers.cmake")
  include("${_KITPIN_MODULES}/hooks.cmake")
  include("${_KITPIN_MODULES}/command-line.cmake")
  include("${_KITPIN_MODULES}/external-project.cmake")
  include("${_KITPIN_MODULES}/install-runtime.cmake")
  include("${_KITPIN_MODULES}/audit-test.cmake")
endif()
_kitpin_append(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KITPIN_CHAIN_TOOLCHAIN_FILE)

# clangd looks in `build` by itself.
if(CMAKE_BINARY_DIR STREQUAL "${KITPIN_PROJECT_DIR}/build" AND NOT KITPIN_IS_SOURCE_BUILD
    AND NOT DEFINED CMAKE_EXPORT_COMPILE_COMMANDS AND NOT DEFINED ENV{CMAKE_EXPORT_COMPILE_COMMANDS})
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON CACHE BOOL "Write compile_commands.json")
endif()

include("${_KITPIN_MODULES}/freshness.cmake")
include("${_KITPIN_MODULES}/build-types.cmake")
if(KITPIN_LIVE_PREFIXES AND _KITPIN_FIRST_TIME AND NOT _KITPIN_IN_TRY_COMPILE AND NOT KITPIN_IS_SOURCE_BUILD)
  include("${_KITPIN_MODULES}/folders.cmake")
endif()
include("${_KITPIN_MODULES}/compilers.cmake")
include("${_KITPIN_MODULES}/search.cmake")
include("${_KITPIN_MODULES}/record-install.cmake")
# Searches need a guard only where another ROCm, or a copy of one of the project's libraries, could answer them.
set(_KITPIN_GUARDS_SEARCHES OFF)
if(_KITPIN_FIRST_TIME AND (KITPIN_ROCM_PREFIX OR (KITPIN_LIBRARY_PREFIXES AND KITPIN_CATALOG_PREFIXES)))
  set(_KITPIN_GUARDS_SEARCHES ON)
  include("${_KITPIN_MODULES}/pinned-libraries.cmake")
  include("${_KITPIN_MODULES}/find-results.cmake")
  include("${_KITPIN_MODULES}/find-package.cmake")
  if(KITPIN_ROCM_PREFIX)
    include("${_KITPIN_MODULES}/rocm-parts.cmake")
    include("${_KITPIN_MODULES}/other-rocm.cmake")
  endif()
endif()
if(KITPIN_TARGET MATCHES "windows")
  include("${_KITPIN_MODULES}/windows.cmake")
  include("${_KITPIN_MODULES}/msvc-runtime.cmake")
else()
  include("${_KITPIN_MODULES}/linking.cmake")
endif()
if(DEFINED KITPIN_ROCM_EXTERNAL)
  include("${_KITPIN_MODULES}/gpu-targets.cmake")
  include("${_KITPIN_MODULES}/frameworks.cmake")
  include("${_KITPIN_MODULES}/hip.cmake")
  include("${_KITPIN_MODULES}/host-flags.cmake")
  include("${_KITPIN_MODULES}/rocm-libraries.cmake")
endif()
if(KITPIN_TOOL_PROTOC)
  include("${_KITPIN_MODULES}/protobuf.cmake")
endif()
if(KITPIN_REPRODUCIBLE)
  include("${_KITPIN_MODULES}/reproducible.cmake")
endif()
set(_KITPIN_HAS_HOST_FLAGS OFF)
if(KITPIN_HAS_SANITIZERS OR KITPIN_HOST_FLAGS OR KITPIN_HOST_LINK_FLAGS)
  set(_KITPIN_HAS_HOST_FLAGS ON)
  include("${_KITPIN_MODULES}/sanitizers-and-flags.cmake")
endif()
# A check of CMake's needs the launcher only for the seal of a source build, for `sanitizers` and `flags`, and for the
# hardening flags, which Windows does not have.
if(EXISTS "${_KITPIN_LAUNCHER}" AND (NOT _KITPIN_IN_TRY_COMPILE OR KITPIN_IS_SOURCE_BUILD OR _KITPIN_HAS_HOST_FLAGS
    OR (KITPIN_ROCM_PREFIX AND KITPIN_TARGET MATCHES "linux")))
  include("${_KITPIN_MODULES}/launcher.cmake")
endif()
if(DEFINED KITPIN_ROCM_EXTERNAL OR KITPIN_TOOL_PROTOC OR KITPIN_REPRODUCIBLE OR KITPIN_DEBUG_PREFIXES)
  include("${_KITPIN_MODULES}/commands.cmake")
endif()
if(DEFINED KITPIN_ROCM_EXTERNAL OR KITPIN_TOOL_PROTOC)
  include("${_KITPIN_MODULES}/foreign-install.cmake")
endif()
# This comes after the other modules, which look for the paths as the project has written them.
if(KITPIN_DEBUG_PREFIXES AND NOT _KITPIN_IN_TRY_COMPILE)
  _kitpin_at_end(_kitpin_correct_own_targets)
endif()
# Packages for Windows often have libraries for Debug and Release side by side.
if(_KITPIN_FIRST_TIME AND KITPIN_TARGET MATCHES "windows")
  _kitpin_after_each_directory(_kitpin_prefer_release)
endif()

cmake_policy(POP)

if(_KITPIN_GUARDS_SEARCHES)
  include("${_KITPIN_MODULES}/find-commands.cmake")
endif()
