# A search path for the build folder that names no folder of this machine. An install overwrites that path in place, so
# its length would stay in the file, and its text in the build ID.
#
# Reads: KITPIN_PREFIXES, KITPIN_LIVE_PREFIXES, KITPIN_RPATH_DIRS
# Sets:  CMAKE_BUILD_RPATH_USE_ORIGIN, CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES, and at the end each target's BUILD_RPATH

block(PROPAGATE _KITPIN_LINKED_FOLDERS CMAKE_BUILD_RPATH CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES)
  # The launcher has its links there too.
  set(links "${CMAKE_BINARY_DIR}/.kitpin/_links/store")
  file(MAKE_DIRECTORY "${links}")
  set(_KITPIN_LINKED_FOLDERS "")
  foreach(prefix IN LISTS KITPIN_PREFIXES)
    cmake_path(GET prefix FILENAME name)
    if(prefix IN_LIST KITPIN_LIVE_PREFIXES)
      string(REGEX REPLACE "[0-9a-f]+$" live name "${name}")
    endif()
    file(CREATE_LINK "${prefix}" "${links}/${name}" SYMBOLIC RESULT failure)
    foreach(folder IN LISTS KITPIN_RPATH_DIRS)
      cmake_path(IS_PREFIX prefix "${folder}" is_inside)
      if(is_inside AND (failure OR prefix STREQUAL "/usr"))
        _kitpin_in_build_type(folder "${folder}" "${_KITPIN_FOLDER_BY_CONFIG}")
        _kitpin_append(CMAKE_BUILD_RPATH "${folder}")
      elseif(is_inside)
        _kitpin_in_build_type(by_config "${folder}" "${_KITPIN_FOLDER_BY_CONFIG}")
        string(REPLACE "${prefix}" "${name}" linked "${by_config}")
        list(APPEND _KITPIN_LINKED_FOLDERS "${linked}")
        # CMake adds the folder of each linked library to the search path, unless it is one of these.
        _kitpin_in_build_type(for_debug "${folder}" /debug)
        _kitpin_append(CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES "${folder}" "${for_debug}")
        _kitpin_link_options(1 -Xlinker -rpath-link -Xlinker "${folder}")
      endif()
    endforeach()
  endforeach()
endblock()

function(_kitpin_give_relative_rpath)
  foreach(target IN LISTS _KITPIN_TARGETS)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      continue()
    endif()
    # As a property, the path may hold what a generator expression cannot.
    set_target_properties(${target} PROPERTIES KITPIN_LINKS "${CMAKE_BINARY_DIR}/.kitpin/_links/store"
      BUILD_RPATH_USE_ORIGIN ON)
    set(way "$<PATH:RELATIVE_PATH,$<TARGET_PROPERTY:${target},KITPIN_LINKS>,$<TARGET_FILE_DIR:${target}>>")
    list(TRANSFORM _KITPIN_LINKED_FOLDERS PREPEND "$ORIGIN/${way}/" OUTPUT_VARIABLE folders)
    get_property(own TARGET ${target} PROPERTY BUILD_RPATH)
    set_property(TARGET ${target} PROPERTY BUILD_RPATH ${own} ${folders})
  endforeach()
endfunction()
_kitpin_at_end(_kitpin_give_relative_rpath)
