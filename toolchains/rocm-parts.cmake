# Tells the parts of ROCm by their names, and says how a kit gets one that it lacks.
#
# Reads: KITPIN_ROCM_PREFIX, KITPIN_ROCM_VERSION, KITPIN_ROCM_OFFERS, KITPIN_ROCM_EXTERNAL

# Sets `out` to the component that has a file, folder or CMake package of this name, to `rocm` for any other part of ROCm,
# and to nothing otherwise. The names are spelt out, since `roc` and `hip` also start others, such as RocksDB's.
function(_kitpin_rocm_part out name)
  string(TOLOWER "${name}" name)
  string(REGEX REPLACE "^lib" "" name "${name}")
  string(REPLACE "_" "-" name "${name}")
  set(part "")
  if(name MATCHES "^(hip(blaslt|blas|cub|dnn|fft|ify|rand|solver|sparselt|sparse|tensor)|miopen|migraphx|rccl|amd-smi)")
    set(part "${CMAKE_MATCH_1}")
  elseif(name MATCHES "^(roc(alution|blas|fft|gdb|m-smi|minfo|prim|rand|solver|sparse|thrust|tracer|wmma))")
    set(part "${CMAKE_MATCH_1}")
  elseif(name MATCHES "^(rocprofiler-(compute|sdk|systems)|composable-kernel)")
    set(part "${CMAKE_MATCH_1}")
  elseif(name MATCHES "^ck(-tile)?$")
    set(part composable-kernel)
  elseif(name MATCHES "^roctx")
    set(part roctracer)
  elseif(name MATCHES "^rocprof")
    set(part rocprofiler-sdk)
  elseif(name MATCHES "^(hip|hsa|amdgcn)$" OR name MATCHES "^(hip(cc|config|cxx|fort|-lang|rtc)|hsa(-amd|kmt|-runtime))"
      OR name MATCHES "^(amd(-comgr|-dbgapi|clang|devicelibs|flang|hip64|lld|ocl)|mivisionx|roc(al|decode|jitsu|jpeg|m|-obj|shmem))")
    set(part rocm)
  endif()
  set(${out} "${part}" PARENT_SCOPE)
endfunction()

# The same for a relative path, of which any folder may tell. A component goes ahead of plain `rocm`.
function(_kitpin_rocm_part_in_path out path)
  string(REPLACE "/" ";" names "${path}")
  set(found "")
  foreach(name IN LISTS names)
    _kitpin_rocm_part(part "${name}")
    if(part AND (NOT found OR found STREQUAL "rocm"))
      set(found "${part}")
    endif()
  endforeach()
  set(${out} "${found}" PARENT_SCOPE)
endfunction()

# The sentences that say how to add a component.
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

# Why a search for the names after `passed_over` has failed, or nothing if ROCm has no part in that. `passed_over` is what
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
