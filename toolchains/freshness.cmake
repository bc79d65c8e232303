# Stops a configure that would go on with another kit than the one asked for, or mix an old one with a new one.
#
# Reads: KITPIN_PREFIXES, KITPIN_TOOL_ONLY_PREFIXES, KITPIN_STORE, and all that decides the compiler
# Sets:  KITPIN_USED_PREFIXES, KITPIN_USED_COMPILER and their like, in the cache; CMAKE_CONFIGURE_DEPENDS

if(_KITPIN_IN_TRY_COMPILE OR NOT _KITPIN_FIRST_TIME)
  return()
endif()

function(_kitpin_stop_for_fresh change)
  _kitpin_stop("this build folder was configured ${change}. Configure it again with `cmake --fresh` and your usual "
    "arguments, or delete it.")
endfunction()

# CMake never looks again for what it has found, so a system's copy would stay in place of an added package.
function(_kitpin_check_added package prefix)
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names EXCLUDE REGEX "^(CMAKE|KITPIN)_|_(SOURCE|BINARY)_DIR$")
  foreach(name IN LISTS names)
    get_property(type CACHE ${name} PROPERTY TYPE)
    set(path "$CACHE{${name}}")
    if(NOT type MATCHES "PATH$" OR NOT IS_ABSOLUTE "${path}" OR NOT EXISTS "${path}")
      continue()
    endif()
    get_filename_component(last "${path}" NAME)
    get_filename_component(stem "${path}" NAME_WE)
    string(TOUPPER "${name}" upper)
    set(has_it OFF)
    foreach(own IN ITEMS "lib/${stem}.so" "lib/${stem}.a" "lib/${stem}.lib" "bin/${last}" "lib/cmake/${last}")
      if(EXISTS "${prefix}/${own}")
        set(has_it ON)
      endif()
    endforeach()
    if(has_it OR upper MATCHES "^${package}_(DIR|INCLUDE_DIRS?)$")
      _kitpin_stop_for_fresh("with ${name}=${path}, and the kit now has its own in ${prefix}")
    endif()
  endforeach()
endfunction()

function(_kitpin_check_prefixes)
  set(prefixes ${KITPIN_PREFIXES} ${KITPIN_TOOL_ONLY_PREFIXES})
  # `kitpin status` makes the same text.
  string(JOIN " " compiler ${KITPIN_TARGET} ${KITPIN_DRIVER} ${KITPIN_HOST_COMPILER} ${KITPIN_TOOL_CLANG}
    ${KITPIN_ROCM_VERSION} ${KITPIN_VC_TOOLS_DIR} ${KITPIN_WINSDK_VERSION} ${KITPIN_TOOL_SYSROOT})

  set(gone $CACHE{KITPIN_USED_PREFIXES})
  list(REMOVE_ITEM gone "" ${prefixes})
  if(gone)
    list(JOIN gone ", " gone)
    _kitpin_stop_for_fresh("with ${gone}, which the kit no longer has")
  elseif(DEFINED CACHE{KITPIN_USED_COMPILER} AND NOT "$CACHE{KITPIN_USED_COMPILER}" STREQUAL compiler)
    _kitpin_stop_for_fresh("for another compiler, target or sysroot than the kit now has")
  endif()
  if(DEFINED CACHE{KITPIN_USED_PREFIXES})
    foreach(package IN LISTS KITPIN_PACKAGES)
      set(prefix "${KITPIN_${package}_PREFIX}")
      if(prefix IN_LIST KITPIN_PREFIXES AND NOT prefix IN_LIST KITPIN_USED_PREFIXES)
        _kitpin_check_added(${package} "${prefix}")
      endif()
    endforeach()
  endif()
  set(KITPIN_USED_PREFIXES "${prefixes}" CACHE INTERNAL "The prefixes that this folder was configured with")
  set(KITPIN_USED_COMPILER "${compiler}" CACHE INTERNAL "The compiler that this folder was configured for")
endfunction()

# The folder of the kit whose toolchain file this is, unless it is this kit's or no kit's.
function(_kitpin_other_kit out file)
  set(${out} "" PARENT_SCOPE)
  file(TO_CMAKE_PATH "${file}" file)
  get_filename_component(folder "${file}" DIRECTORY)
  get_filename_component(folder "${folder}" REALPATH BASE_DIR "${CMAKE_SOURCE_DIR}")
  get_filename_component(own "${_KITPIN_FOLDER}" REALPATH)
  if(file MATCHES "toolchain[.]cmake$" AND EXISTS "${folder}/_cmake/kitpin.cmake" AND NOT folder STREQUAL own)
    set(${out} "${folder}" PARENT_SCOPE)
  endif()
endfunction()

# CMake reads a build folder's first toolchain file for ever, whichever one is named later.
function(_kitpin_check_asked_kit)
  get_property(help CACHE CMAKE_TOOLCHAIN_FILE PROPERTY HELPSTRING)
  _kitpin_other_kit(named "$CACHE{CMAKE_TOOLCHAIN_FILE}")
  _kitpin_other_kit(active "$ENV{CMAKE_TOOLCHAIN_FILE}")
  _kitpin_command_line(words)
  if(NOT DEFINED CACHE{KITPIN_USED_COMPILER})
    set(named "")
  endif()
  if(named)
    # Otherwise every later configure would stop here too.
    set_property(CACHE CMAKE_TOOLCHAIN_FILE PROPERTY VALUE "${_KITPIN_FOLDER}/toolchain.cmake")
    _kitpin_stop_for_fresh("for the kit in ${_KITPIN_FOLDER}, not the one in ${named}")
  elseif(NOT help STREQUAL _KITPIN_SEEN_MARK)
    # This run names its toolchain file, so the active kit only lends it programs.
    set(KITPIN_LENDING_KIT "${active}" CACHE INTERNAL "")
  elseif(active AND NOT active STREQUAL "$CACHE{KITPIN_LENDING_KIT}" AND NOT words MATCHES "--regenerate-|--check-build-")
    _kitpin_stop_for_fresh("for the kit in ${_KITPIN_FOLDER}, not the active one in ${active}")
  endif()
endfunction()

# Naming the file again resets its entry's help. CMake makes that entry only after it has read the file.
set(_KITPIN_SEEN_MARK "The toolchain file that kitpin has seen")
function(_kitpin_mark_toolchain_file)
  if(CMAKE_TOOLCHAIN_FILE AND DEFINED CACHE{CMAKE_TOOLCHAIN_FILE})
    set_property(CACHE CMAKE_TOOLCHAIN_FILE PROPERTY HELPSTRING "${_KITPIN_SEEN_MARK}")
  endif()
endfunction()
_kitpin_at_end(_kitpin_mark_toolchain_file)

# The files that decide the kit, and their digests. `kitpin status` expects the toolchain file's digest to come last.
function(_kitpin_project_files files_out digests_out)
  set(files "")
  foreach(name IN ITEMS kitpin.toml kitpin.lock $CACHE{KITPIN_USED_PATCHES})
    get_filename_component(file "${name}" ABSOLUTE BASE_DIR "${KITPIN_PROJECT_DIR}")
    list(APPEND files "${file}")
  endforeach()
  set(digests "")
  foreach(file IN LISTS files ITEMS "${_KITPIN_FOLDER}/toolchain.cmake")
    set(digest missing)
    if(EXISTS "${file}")
      file(SHA256 "${file}" digest)
    endif()
    list(APPEND digests ${digest})
  endforeach()
  set(${files_out} "${files}" PARENT_SCOPE)
  set(${digests_out} "${digests}" PARENT_SCOPE)
endfunction()

# Stops unless kitpin finds the installed kit current. Its answer names the kit's patches.
function(_kitpin_ask_kitpin digests)
  _kitpin_find_kitpin(kitpin)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env "KITPIN_HOME=${KITPIN_STORE}"
    "${kitpin}" -C "${KITPIN_PROJECT_DIR}" --kit "${KITPIN_KIT}" check-current
    RESULT_VARIABLE result OUTPUT_VARIABLE patches ERROR_VARIABLE why OUTPUT_STRIP_TRAILING_WHITESPACE ENCODING UTF8)
  if(kitpin AND result EQUAL 1 AND why MATCHES "error:")
    string(REGEX REPLACE "\n+" "\n " why "${why}")
    _kitpin_stop("kitpin.toml, kitpin.lock or a patch asks for another kit than the installed one. Run "
      "`kitpin install${KITPIN_KIT_FLAG}`, then build again.\n ${why}")
  endif()
  list(GET digests -1 toolchain)
  if(result EQUAL 0)
    string(REPLACE "\n" ";" patches "${patches}")
    set(KITPIN_USED_PATCHES "${patches}" CACHE INTERNAL "The patches of the kit that this folder was configured with")
  elseif("$CACHE{KITPIN_USED_FILES}" MATCHES "${toolchain}$" AND NOT digests STREQUAL "$CACHE{KITPIN_USED_FILES}")
    message(WARNING " kitpin: kitpin.toml, kitpin.lock or a patch has changed, and no kitpin is here to tell whether "
      "the kit has. Run `kitpin install${KITPIN_KIT_FLAG}`.")
  endif()
endfunction()

# Only kitpin can tell whether an edit or a pull has changed this kit, so it is asked when one of the files has changed.
function(_kitpin_check_project_files)
  foreach(file IN ITEMS "${KITPIN_PROJECT_DIR}/kitpin.toml" "${KITPIN_PROJECT_DIR}/kitpin.lock" "${_KITPIN_FOLDER}/local.toml")
    # A source build has no project.
    if(NOT EXISTS "${file}")
      return()
    endif()
  endforeach()
  _kitpin_project_files(files digests)
  if(NOT digests STREQUAL "$CACHE{KITPIN_USED_FILES}" OR NOT DEFINED CACHE{KITPIN_USED_PATCHES})
    _kitpin_ask_kitpin("${digests}")
    _kitpin_project_files(files digests)
    set(KITPIN_USED_FILES "${digests}" CACHE INTERNAL "")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
endfunction()

_kitpin_check_asked_kit()
_kitpin_check_project_files()
_kitpin_check_prefixes()
