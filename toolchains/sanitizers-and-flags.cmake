# Gives the kit's `sanitizers` and `flags` to every compile and link. The compiler proxy keeps them from device code.
#
# Reads: KITPIN_SANITIZER_FLAGS, KITPIN_HOST_FLAGS and KITPIN_HOST_LINK_FLAGS, each also as KITPIN_CLANG_<NAME>; _KITPIN_LANGUAGES

# `spelling` is CLANG_ for the languages of the kit's clang, and empty for those of the machine's compiler.
function(_kitpin_give_host_flags languages spelling)
  set(flags ${KITPIN_${spelling}HOST_FLAGS})
  # A check would take the functions of a sanitizer's runtime for the C library's. The proxy adds that where a link needs it.
  if(NOT _KITPIN_IN_TRY_COMPILE)
    list(PREPEND flags ${KITPIN_${spelling}SANITIZER_FLAGS})
  endif()
  _kitpin_compile_options("$<COMPILE_LANGUAGE:${languages}>" ${flags})
  # In the `cl` style, CMake starts the linker itself.
  if(KITPIN_DRIVER STREQUAL "gnu")
    _kitpin_link_options("$<LINK_LANGUAGE:${languages}>" ${flags} ${KITPIN_${spelling}HOST_LINK_FLAGS})
  endif()
endfunction()

if(_KITPIN_LANGUAGES)
  list(JOIN _KITPIN_LANGUAGES "," _kitpin_flags)
  _kitpin_give_host_flags("${_kitpin_flags}" CLANG_)
endif()
if(NOT KITPIN_HOST_COMPILER STREQUAL "kit")
  _kitpin_give_host_flags("C,CXX" "")
endif()
