# Recognises the parts of ROCm by their names, and says how a kit gets one that it lacks.
#
# Reads: KITPIN_ROCM_PREFIX, KITPIN_ROCM_VERSION, KITPIN_ROCM_OFFERS, KITPIN_ROCM_EXTERNAL, KITPIN_ROCM_NAME_PATTERN,
#        and KITPIN_ROCM_NAME_STARTS with KITPIN_ROCM_NAME_OWNERS, which has the component of each start

# Sets `out` to the component that has a file, folder or CMake package with one of the names in this path. It is `rocm`
# for any other part of ROCm, and empty for other software.
function(_kitpin_rocm_part_in_path out path)
  string(TOLOWER "/${path}/" path)
  string(REPLACE "_" "-" path "${path}")
  # Each name gets slashes of its own, because the match of a whole name takes the slash after it.
  string(REPLACE "/" "//" path "${path}")
  string(REGEX MATCHALL "/(lib)?(${KITPIN_ROCM_NAME_PATTERN})" starts "${path}")
  list(TRANSFORM starts REPLACE "^/(lib)?(.*)" "\\2")
  set(part "")
  foreach(start IN LISTS starts)
    if(NOT part OR part STREQUAL "rocm")
      list(FIND KITPIN_ROCM_NAME_STARTS "${start}" index)
      list(GET KITPIN_ROCM_NAME_OWNERS ${index} part)
    endif()
  endforeach()
  set(${out} "${part}" PARENT_SCOPE)
endfunction()

# Sets `out` to the sentences that say how to add a component.
function(_kitpin_remedy out name)
  if(KITPIN_ROCM_EXTERNAL)
    string(CONCAT remedy "The ROCm in use lacks ${name}. Install it there, or use kitpin's own: "
      "`kitpin install rocm@latest --pinned-rocm --component ${name}${KITPIN_KIT_FLAG}`")
  elseif(name IN_LIST KITPIN_ROCM_OFFERS)
    set(remedy "The kit lacks ${name}. Add it with `kitpin install --component ${name}${KITPIN_KIT_FLAG}`")
  else()
    string(CONCAT remedy "kitpin has no ${name} for ROCm ${KITPIN_ROCM_VERSION}. Move to a release with it: "
      "`kitpin install rocm@latest --component ${name}${KITPIN_KIT_FLAG}`")
  endif()
  set(${out} "${remedy}, then configure with `--fresh`." PARENT_SCOPE)
endfunction()

# Says why a search for the names after `passed_over` has failed, or nothing if ROCm has no part in that. `passed_over` is what
# another ROCm has under such a name, and may be empty.
function(_kitpin_explain_missing out passed_over)
  set(why "")
  if(passed_over)
    set(why "${passed_over} belongs to another ROCm, and is not used. ")
  endif()
  list(JOIN ARGN / names)
  cmake_path(GET passed_over FILENAME file)
  _kitpin_rocm_part_in_path(part "${names}/${file}")
  set(is_lacking OFF)
  if(part AND NOT part STREQUAL "rocm")
    string(REPLACE "-" "_" folder "${part}")
    if(NOT EXISTS "${KITPIN_ROCM_PREFIX}/include/${folder}" AND NOT EXISTS "${KITPIN_ROCM_PREFIX}/bin/${part}")
      set(is_lacking ON)
    endif()
  endif()
  if(is_lacking)
    _kitpin_remedy(remedy ${part})
    string(APPEND why "${remedy}")
  elseif(passed_over)
    string(APPEND why "`kitpin info rocm` lists the components that the kit can have.")
  endif()
  set(${out} "${why}" PARENT_SCOPE)
endfunction()
