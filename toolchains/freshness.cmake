# Stops in a build folder that was configured with other prefixes, since its cache would mix the old with the new.
#
# Reads: KITPIN_PREFIXES, KITPIN_TOOL_ONLY_PREFIXES, and all that decides the compiler
# Sets:  KITPIN_USED_PREFIXES and KITPIN_USED_COMPILER, in the cache

block()
  set(prefixes ${KITPIN_PREFIXES} ${KITPIN_TOOL_ONLY_PREFIXES})
  string(JOIN " " compiler ${KITPIN_TARGET} ${KITPIN_DRIVER} ${KITPIN_HOST_COMPILER} ${KITPIN_TOOL_CLANG}
    ${KITPIN_ROCM_VERSION} ${KITPIN_VC_TOOLS_DIR} ${KITPIN_WINSDK_VERSION} ${KITPIN_TOOL_SYSROOT})

  # A package that is only added changes nothing that the cache holds.
  set(gone $CACHE{KITPIN_USED_PREFIXES})
  list(REMOVE_ITEM gone "" ${prefixes})
  set(change "")
  if(gone)
    list(JOIN gone ", " gone)
    set(change "with ${gone}, which the kit no longer has")
  elseif(DEFINED CACHE{KITPIN_USED_COMPILER} AND NOT "$CACHE{KITPIN_USED_COMPILER}" STREQUAL compiler)
    set(change "for another compiler, target or sysroot than the kit now has")
  endif()
  if(change)
    _kitpin_stop("this build folder was configured ${change}. Configure it again with `cmake --fresh` and your usual "
      "arguments, or delete it.")
  endif()
  set(KITPIN_USED_PREFIXES "${prefixes}" CACHE INTERNAL "The prefixes that this folder was configured with")
  set(KITPIN_USED_COMPILER "${compiler}" CACHE INTERNAL "The compiler that this folder was configured for")
endblock()
