# Puts the kit's prefixes first in CMake's searches, and keeps out what must not be found.
#
# Reads: _KITPIN_SEARCHED_PREFIXES, KITPIN_TOOL_ONLY_PREFIXES, KITPIN_PATH, KITPIN_TOOL_NINJA, KITPIN_TOOL_SYSROOT, KITPIN_DEFAULTS;
#        in a sealed source build, KITPIN_SEARCH_ROOTS
# Sets:  CMAKE_PREFIX_PATH, CMAKE_PROGRAM_PATH, CMAKE_IGNORE_PREFIX_PATH, CMAKE_MAKE_PROGRAM; with a sysroot, CMAKE_SYSROOT and
#        CMAKE_FIND_ROOT_PATH

# find_program looks in each prefix itself, and in all prefixes before CMAKE_PROGRAM_PATH.
_kitpin_prepend(CMAKE_PREFIX_PATH ${_KITPIN_ENTRY_POINTS} ${_KITPIN_SEARCHED_PREFIXES})
# For projects that overwrite the variable.
_kitpin_environment_path(prepend CMAKE_PREFIX_PATH ${_KITPIN_ENTRY_POINTS} ${_KITPIN_SEARCHED_PREFIXES})
_kitpin_prepend(CMAKE_PROGRAM_PATH ${KITPIN_PATH})
# A search would find Ninja's entry point. The real one can still configure again when the kit's folder has gone.
if(KITPIN_TOOL_NINJA AND CMAKE_GENERATOR MATCHES "Ninja" AND NOT DEFINED CMAKE_MAKE_PROGRAM)
  set(CMAKE_MAKE_PROGRAM "${KITPIN_TOOL_NINJA}" CACHE FILEPATH "Program used to build from build.ninja files.")
endif()
# CMake searches its own prefix, where it would find the curl and zstd that it runs on.
_kitpin_append(CMAKE_IGNORE_PREFIX_PATH ${KITPIN_TOOL_ONLY_PREFIXES})
# FindPkgConfig would put the prefixes after the folders that this has already.
block()
  set(folders "${_KITPIN_FOLDER}/_pkgconfig")
  if(KITPIN_DEBUG_PREFIXES AND _KITPIN_SEARCHED_FOLDER)
    list(PREPEND folders "${_KITPIN_FOLDER}/_pkgconfig-debug")
  endif()
  foreach(prefix IN LISTS _KITPIN_SEARCHED_PREFIXES)
    list(APPEND folders "${prefix}/lib/pkgconfig" "${prefix}/share/pkgconfig")
  endforeach()
  list(REVERSE folders)
  foreach(folder IN LISTS folders)
    if(IS_DIRECTORY "${folder}")
      _kitpin_environment_path(prepend PKG_CONFIG_PATH "${folder}")
    endif()
  endforeach()
endblock()
set(ENV{KITPIN_KIT_ID} "${KITPIN_KIT_ID}")
if(KITPIN_IS_SOURCE_BUILD)
  _kitpin_for_commands(PKG_CONFIG_PATH "$ENV{PKG_CONFIG_PATH}")
endif()

# A search moves every folder that lies outside these roots to below them, where there is nothing of the machine.
if(KITPIN_SEARCH_ROOTS)
  set(CMAKE_FIND_ROOT_PATH ${KITPIN_SEARCH_ROOTS})
  # A store's folder becomes the prefix `/` in that way, and find_package would look into each of the packages there.
  set(_kitpin_flags ${KITPIN_SEARCH_ROOTS})
  list(REMOVE_ITEM _kitpin_flags "" ${KITPIN_PREFIXES})
  _kitpin_append(CMAKE_SYSTEM_IGNORE_PREFIX_PATH ${_kitpin_flags})
  # These hold for a search that does without the roots too.
  _kitpin_append(CMAKE_SYSTEM_IGNORE_PREFIX_PATH /usr/local /usr/X11R6 /usr/pkg /opt)
  _kitpin_append(CMAKE_SYSTEM_IGNORE_PATH /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/include /usr/local/lib)
  foreach(_kitpin_name IN ITEMS PROGRAM LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${_kitpin_name} ONLY)
  endforeach()
endif()

if(NOT KITPIN_HOST MATCHES "windows")
  # CMake looks for `make` before it knows the system's folders, and there may be no PATH.
  _kitpin_append(CMAKE_SYSTEM_PROGRAM_PATH /usr/local/bin /usr/bin /bin)
  if(KITPIN_TARGET MATCHES "windows")
    _kitpin_append(CMAKE_SYSTEM_IGNORE_PREFIX_PATH /usr /usr/local)
    # find_package puts an ignored prefix under each root too, so `/` would hide all of vcpkg's or Conan's packages.
    if(NOT CMAKE_FIND_ROOT_PATH AND NOT VCPKG_CHAINLOAD_TOOLCHAIN_FILE)
      _kitpin_append(CMAKE_SYSTEM_IGNORE_PREFIX_PATH /)
    endif()
    if("$ENV{PKG_CONFIG_LIBDIR}" STREQUAL "")
      set(ENV{PKG_CONFIG_LIBDIR} "${_KITPIN_MODULES}/no-pkg-config")
    endif()
  endif()
endif()

# The host's libraries need the host's glibc, so with a sysroot they are cleanly not found.
if(KITPIN_TOOL_SYSROOT)
  set(CMAKE_SYSROOT "${KITPIN_TOOL_SYSROOT}")
endif()
if(KITPIN_TOOL_SYSROOT AND NOT KITPIN_SEARCH_ROOTS)
  _kitpin_append(CMAKE_FIND_ROOT_PATH ${CMAKE_PREFIX_PATH})
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
  set(ENV{PKG_CONFIG_LIBDIR} "${CMAKE_SYSROOT}/usr/lib/pkgconfig")
  include("${_KITPIN_MODULES}/python.cmake")
endif()

foreach(_kitpin_name IN LISTS KITPIN_DEFAULTS)
  if(NOT DEFINED ${_kitpin_name})
    set(${_kitpin_name} "${KITPIN_DEFAULT_${_kitpin_name}}")
  endif()
endforeach()
