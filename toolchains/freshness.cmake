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

function(_kitpin_check_prefixes)
  set(prefixes ${KITPIN_PREFIXES} ${KITPIN_TOOL_ONLY_PREFIXES})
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
  set(KITPIN_USED_PREFIXES "${prefixes}" CACHE INTERNAL "The prefixes that this folder was configured with")
  set(KITPIN_USED_COMPILER "${compiler}" CACHE INTERNAL "The compiler that this folder was configured for")
endfunction()

# Only kitpin can tell whether an edit or a pull has changed this kit, so it is asked when one of the files has changed.
function(_kitpin_check_project_files)
  set(files "${KITPIN_PROJECT_DIR}/kitpin.toml" "${KITPIN_PROJECT_DIR}/kitpin.lock")
  set(digests "")
  foreach(file IN LISTS files ITEMS "${_KITPIN_FOLDER}/toolchain.cmake")
    # A source build has no project.
    if(NOT EXISTS "${file}" OR NOT EXISTS "${_KITPIN_FOLDER}/local.toml")
      return()
    endif()
    file(SHA256 "${file}" digest)
    list(APPEND digests ${digest})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  if(digests STREQUAL "$CACHE{KITPIN_USED_FILES}")
    return()
  endif()

  _kitpin_find_kitpin(kitpin)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env "KITPIN_HOME=${KITPIN_STORE}"
    "${kitpin}" -C "${KITPIN_PROJECT_DIR}" --kit "${KITPIN_KIT}" check-current
    RESULT_VARIABLE result OUTPUT_QUIET ERROR_VARIABLE why)
  if(kitpin AND result EQUAL 1 AND why MATCHES "error:")
    string(REGEX REPLACE "\n+" "\n " why "${why}")
    _kitpin_stop("kitpin.toml or kitpin.lock asks for another kit than the installed one. Run "
      "`kitpin install${KITPIN_KIT_FLAG}`, then build again.\n ${why}")
  endif()
  list(GET digests -1 toolchain)
  if(NOT result EQUAL 0 AND "$CACHE{KITPIN_USED_FILES}" MATCHES "${toolchain}$")
    message(WARNING " kitpin: kitpin.toml or kitpin.lock has changed, and no kitpin is here to tell whether the kit has. "
      "Run `kitpin install${KITPIN_KIT_FLAG}`.")
  endif()
  set(KITPIN_USED_FILES "${digests}" CACHE INTERNAL "")
endfunction()

_kitpin_check_project_files()
_kitpin_check_prefixes()
