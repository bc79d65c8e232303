# Lets programs link against the kit's libraries and find them when they start, on Linux and macOS.
#
# Reads: KITPIN_PREFIXES, KITPIN_LINK_DIRS, KITPIN_RPATH (store or none)
# Sets:  CMAKE_BUILD_RPATH, and at the end of the configure each target's INSTALL_RPATH

set(_kitpin_folders "")
foreach(_kitpin_prefix IN LISTS KITPIN_PREFIXES)
  if(IS_DIRECTORY "${_kitpin_prefix}/lib")
    list(APPEND _kitpin_folders "${_kitpin_prefix}/lib")
  endif()
endforeach()
if(_kitpin_folders MATCHES ",")
  _kitpin_stop("the store's path, ${KITPIN_STORE}, has a comma, at which CMake lets the linker split a search path. Set "
    "KITPIN_HOME to another folder, and run `kitpin install${KITPIN_KIT_FLAG}`.")
endif()
set(_KITPIN_INSTALL_RPATH "${_kitpin_folders}")
if(KITPIN_REPRODUCIBLE AND KITPIN_HOST MATCHES "linux" AND NOT _KITPIN_IN_TRY_COMPILE)
  include("${_KITPIN_MODULES}/relative-rpath.cmake")
else()
  _kitpin_append(CMAKE_BUILD_RPATH ${_kitpin_folders})
endif()

# After the project's own entries.
function(_kitpin_extend_install_rpath)
  set_property(TARGET ${_KITPIN_TARGETS} APPEND PROPERTY INSTALL_RPATH ${_KITPIN_INSTALL_RPATH})
  set(KITPIN_PROJECTS_RPATH "$CACHE{CMAKE_INSTALL_RPATH}" CACHE INTERNAL "")
endfunction()
# A cache value that the project did not put there is the user's, and is the whole list.
if(_KITPIN_INSTALL_RPATH AND KITPIN_RPATH STREQUAL "store"
    AND "$CACHE{CMAKE_INSTALL_RPATH}" STREQUAL "$CACHE{KITPIN_PROJECTS_RPATH}")
  _kitpin_at_end(_kitpin_extend_install_rpath)
endif()

# For a library that is linked by its name, and for the libstdc++ that the kit's libraries need. Not link_directories(),
# whose folders can end up in installed programs.
_kitpin_append(_kitpin_folders ${KITPIN_LINK_DIRS})
list(REMOVE_ITEM _kitpin_folders /usr/lib)
foreach(_kitpin_folder IN LISTS _kitpin_folders)
  _kitpin_link_options(1 "-L${_kitpin_folder}")
endforeach()

# AMD's own configuration file has its clang add ROCm's folder to every program's search path.
if((KITPIN_RPATH STREQUAL "none" OR KITPIN_REPRODUCIBLE) AND DEFINED KITPIN_ROCM_EXTERNAL)
  list(JOIN _KITPIN_LANGUAGES "," _kitpin_flags)
  _kitpin_link_options("$<LINK_LANGUAGE:${_kitpin_flags}>"
    --start-no-unused-arguments -fno-rtlib-add-rpath --end-no-unused-arguments)
endif()
