# Lets programs link against the kit's libraries and find them when they start, on Linux and macOS.
#
# Reads: KITPIN_PREFIXES, KITPIN_LINK_DIRS, KITPIN_RPATH (store or none)
# Sets:  CMAKE_BUILD_RPATH, and CMAKE_INSTALL_RPATH unless the user has

set(_kitpin_folders "")
foreach(_kitpin_prefix IN LISTS KITPIN_PREFIXES)
  if(IS_DIRECTORY "${_kitpin_prefix}/lib")
    list(APPEND _kitpin_folders "${_kitpin_prefix}/lib")
  endif()
endforeach()
_kitpin_append(CMAKE_BUILD_RPATH ${_kitpin_folders})
if(KITPIN_RPATH STREQUAL "store" AND NOT DEFINED CMAKE_INSTALL_RPATH)
  set(CMAKE_INSTALL_RPATH ${_kitpin_folders})
endif()

# The kit's libraries may need a newer libstdc++ than the compiler would link. Not link_directories(), whose folders
# can end up in installed programs.
if(_KITPIN_FIRST_TIME)
  foreach(_kitpin_folder IN LISTS KITPIN_LINK_DIRS)
    _kitpin_option(_kitpin_flags 1 "-L${_kitpin_folder}")
    add_link_options("${_kitpin_flags}")
  endforeach()
endif()
