# Hands the toolchain file to each ExternalProject that CMake configures, unless that names one of its own.
#
# Activation does the same through the environment. This is for builds that run without it. ExternalProject has no
# hook, so this adds to its configure command when that function sets one of its own variables.

function(_kitpin_extend_external_project variable access)
  if(NOT access STREQUAL "MODIFIED_ACCESS" OR NOT cmd OR NOT TARGET "${name}")
    return()
  endif()
  set(given "${cmd}")
  foreach(property IN ITEMS _EP_CMAKE_CACHE_ARGS _EP_CMAKE_CACHE_DEFAULT_ARGS)
    get_property(more TARGET "${name}" PROPERTY ${property})
    list(APPEND given "${more}")
  endforeach()
  if(given MATCHES "CMAKE_TOOLCHAIN_FILE|--toolchain")
    return()
  endif()
  cmake_path(GET _KITPIN_MODULES PARENT_PATH folder)
  list(APPEND cmd "-DCMAKE_TOOLCHAIN_FILE=${folder}/toolchain.cmake")
  if(DEFINED KITPIN_ROCM_EXTERNAL AND NOT given MATCHES "GPU_TARGETS|CMAKE_HIP_ARCHITECTURES")
    string(REPLACE ";" "," targets "$CACHE{KITPIN_GPU_OVERRIDE}")
    list(APPEND cmd "-DGPU_TARGETS=${targets}")
  endif()
  set(cmd "${cmd}" PARENT_SCOPE)
endfunction()
variable_watch(cmake_generator_toolset _kitpin_extend_external_project)
