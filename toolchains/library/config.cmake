# The package that kitpin writes for a library that installs none.
#
# Reads: _kitpin_library, its name; NAME-usage.cmake, with the lists `includes`, `options` and `links` of the whole library,
#        and the same with `_of_FILE` for each library that has a pkg-config file of its own
# Makes: NAME::NAME, with the headers and every library, also as find_package spelt the name; and NAME::FILE for each
#        library of another name

# The targets of CMake's own module are the ones that projects expect.
if(EXISTS "${CMAKE_ROOT}/Modules/Find${CMAKE_FIND_PACKAGE_NAME}.cmake")
  include("${CMAKE_ROOT}/Modules/Find${CMAKE_FIND_PACKAGE_NAME}.cmake")
  return()
endif()

cmake_policy(VERSION 3.25...4.4)

function(_kitpin_import_library name prefix)
  set(stems "")
  # A later ending wins, so a static library goes ahead of a shared one.
  foreach(ending IN ITEMS .so .dylib .a .lib)
    string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${prefix}")
    file(GLOB files RELATIVE "${prefix}/lib" "${pattern}/lib/*${ending}")
    foreach(file IN LISTS files)
      string(REGEX REPLACE "^lib|\\${ending}$" "" stem "${file}")
      list(APPEND stems "${stem}")
      set("file_${stem}" "${prefix}/lib/${file}")
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES stems)
  # Among the files for Debug, a library is there under its usual name and with a `d` after it.
  list(TRANSFORM stems APPEND d OUTPUT_VARIABLE debug_stems)
  list(REMOVE_ITEM stems ${debug_stems})

  if(NOT name IN_LIST stems)
    add_library(${name}::${name} INTERFACE IMPORTED)
  endif()
  foreach(stem IN LISTS stems)
    add_library(${name}::${stem} UNKNOWN IMPORTED)
    set_property(TARGET ${name}::${stem} PROPERTY IMPORTED_LOCATION "${file_${stem}}")
  endforeach()
  include("${CMAKE_CURRENT_LIST_DIR}/${name}-usage.cmake")
  if(IS_DIRECTORY "${prefix}/include" AND NOT "${prefix}/include" IN_LIST includes)
    list(APPEND includes "${prefix}/include")
  endif()
  set(others ${stems})
  list(REMOVE_ITEM others ${name})
  foreach(stem IN LISTS others)
    set(suffix "")
    if(DEFINED links_of_${stem})
      set(suffix "_of_${stem}")
    endif()
    set_target_properties(${name}::${stem} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${includes}"
      INTERFACE_COMPILE_OPTIONS "${options${suffix}}" INTERFACE_LINK_LIBRARIES "${links${suffix}}")
  endforeach()
  list(TRANSFORM others PREPEND ${name}::)
  list(PREPEND links ${others})
  set_target_properties(${name}::${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${includes}"
    INTERFACE_COMPILE_OPTIONS "${options}" INTERFACE_LINK_LIBRARIES "${links}")
endfunction()

get_filename_component(_kitpin_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET ${_kitpin_library}::${_kitpin_library})
  _kitpin_import_library(${_kitpin_library} "${_kitpin_prefix}")
endif()
if(NOT TARGET ${CMAKE_FIND_PACKAGE_NAME}::${CMAKE_FIND_PACKAGE_NAME})
  add_library(${CMAKE_FIND_PACKAGE_NAME}::${CMAKE_FIND_PACKAGE_NAME} ALIAS ${_kitpin_library}::${_kitpin_library})
endif()
set(${CMAKE_FIND_PACKAGE_NAME}_INCLUDE_DIRS "${_kitpin_prefix}/include")
set(${CMAKE_FIND_PACKAGE_NAME}_LIBRARIES ${_kitpin_library}::${_kitpin_library})
